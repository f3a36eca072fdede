from pathlib import Path

import pandas as pd

from treetrial.config.sections import Generated
from treetrial.data.generators import write_generated
from treetrial.digests import file_digest
from treetrial.files import replacing, write_parquet, write_text

with replacing(Path(snakemake.output.csv)) as draft:
    truth = write_generated(Generated(**snakemake.params.generator), draft)
    write_text(file_digest(draft), Path(snakemake.output.checksum))
# Indexed like the table once it is read back: the header is row 1.
table = pd.DataFrame({"y": truth}, range(2, len(truth) + 2))
write_parquet(table, {}, Path(snakemake.output.truth))
