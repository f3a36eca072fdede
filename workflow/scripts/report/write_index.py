from pathlib import Path

from treetrial.files import write_text
from treetrial.report.index import index_page

index = Path(snakemake.output.index)
write_text(index_page(index.parent, snakemake.params.studies, snakemake.params.lessons), index)
