from pathlib import Path

from treetrial.article.lessons.page import course_page
from treetrial.files import write_text

page = Path(snakemake.output.page)
write_text(course_page(page.parent, Path(snakemake.input.examples)), page)
