import hashlib

import pandas as pd

from treetrial.files import write_parquet, write_text
from treetrial.pipeline.job import Job
from treetrial.sections import Generated
from treetrial.tables.generators import GENERATORS, as_published


def main(job: Job) -> None:
    settings = Generated(**job.ticket["settings"])
    table, truth = GENERATORS[settings.generator](**settings.options)
    text = as_published(table)
    write_text(hashlib.sha256(text.encode()).hexdigest(), job.output("receipt"))
    write_text(text, job.output("csv"))
    # Indexed like the table once it is read back: the header is row 1.
    write_parquet(pd.DataFrame({"y": truth}, table.index + 2), {}, job.output("truth"))
