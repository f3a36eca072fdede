from treetrial.article.lessons.page import course_page
from treetrial.files import write_text
from treetrial.pipeline.job import Job


def main(job: Job) -> None:
    write_text(course_page(job.output("page").parent, job.input("examples")), job.output("page"))
