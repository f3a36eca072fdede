from pathlib import Path

from treetrial.article.lessons.course import Lesson
from treetrial.article.lessons.figures import figure
from treetrial.files import write_csv, write_text

lesson = Lesson(snakemake.wildcards.lesson)
table = lesson.run(snakemake.params.tiny, snakemake.threads)
write_csv(table, Path(snakemake.output.table))
write_csv(lesson.verdicts(table), Path(snakemake.output.verdicts))
write_text(figure(lesson, table), Path(snakemake.output.figure))
