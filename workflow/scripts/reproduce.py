from treetrial.pipeline.job import Job
from treetrial.pipeline.reproduce import clean_build, require_identical


def main(job: Job) -> None:
    print(require_identical(*(clean_build(job.ticket["studies"], cores) for cores in (1, 2))))
