from dataclasses import asdict
from pathlib import Path

from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks
from treetrial.data.panels.repairs import read_study_table
from treetrial.files import write_parquet
from treetrial.pipeline.job import Job


def main(job: Job) -> None:
    checks = Checks(job.ticket["file"])
    table, pipeline = read_study_table(
        Path(checks.file), TableSettings(**job.ticket["settings"]), checks
    )
    write_parquet(
        table, {"checks": asdict(checks), "pipeline": pipeline.model_dump()}, job.output("table")
    )
