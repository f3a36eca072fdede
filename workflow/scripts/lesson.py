from treetrial.article.lessons.course import Lesson
from treetrial.article.lessons.figures import figure
from treetrial.files import write_csv, write_text
from treetrial.pipeline.job import Job


def main(job: Job) -> None:
    lesson = Lesson(job.ticket["lesson"])
    table = lesson.run(job.ticket["tiny"], job.threads)
    write_csv(table, job.output("table"))
    write_csv(lesson.verdicts(table), job.output("verdicts"))
    write_text(figure(lesson, table), job.output("figure"))
