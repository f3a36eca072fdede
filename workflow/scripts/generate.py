import pandas as pd

from treetrial.config.sections import Generated
from treetrial.data.generators import write_generated
from treetrial.digests import file_digest
from treetrial.files import replacing, write_parquet, write_text
from treetrial.pipeline.job import Job


def main(job: Job) -> None:
    with replacing(job.output("csv")) as draft:
        truth = write_generated(Generated(**job.ticket["settings"]), draft)
        write_text(file_digest(draft), job.output("receipt"))
    # Indexed like the table once it is read back: the header is row 1.
    write_parquet(pd.DataFrame({"y": truth}, range(2, len(truth) + 2)), {}, job.output("truth"))
