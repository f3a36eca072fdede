from dataclasses import asdict
from pathlib import Path

from treetrial.files import write_parquet
from treetrial.pipeline.job import Job
from treetrial.study import TableSettings
from treetrial.tables.checks import Checks
from treetrial.tables.columns import read_table


def main(job: Job) -> None:
    checks = Checks(job.ticket["file"])
    table, schema = read_table(Path(checks.file), TableSettings(**job.ticket["settings"]), checks)
    write_parquet(table, {"checks": asdict(checks), "schema": asdict(schema)}, job.output("table"))
