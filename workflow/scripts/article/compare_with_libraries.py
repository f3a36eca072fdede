from pathlib import Path

from treetrial.article.parity import parity_table
from treetrial.files import write_csv

write_csv(parity_table(seed=42), Path(snakemake.output.parity))
