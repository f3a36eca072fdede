from treetrial.files import write_text
from treetrial.pipeline.job import Job
from treetrial.report.index import index_page


def main(job: Job) -> None:
    page = index_page(job.output("index").parent, job.ticket["studies"], job.ticket["lessons"])
    write_text(page, job.output("index"))
