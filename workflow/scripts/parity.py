from treetrial.article.parity import parity_table
from treetrial.files import write_csv
from treetrial.pipeline.job import Job


def main(job: Job) -> None:
    write_csv(parity_table(seed=42), job.output("parity"))
