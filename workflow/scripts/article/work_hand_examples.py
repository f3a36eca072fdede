from pathlib import Path

from treetrial.article.claims.hand import work_examples
from treetrial.config.paths import HAND_TABLES
from treetrial.files import write_csv, write_json

tables, figures = work_examples(HAND_TABLES)
for name, table in tables.items():
    write_csv(table.round(9), Path(snakemake.output.tables) / f"{name}.csv")
write_json(figures, Path(snakemake.output.figures))
