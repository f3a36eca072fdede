from dataclasses import asdict
from pathlib import Path

from treetrial.experiments.stakes import complete_losses, usual_loss
from treetrial.files import read_parquet, write_json, write_parquet
from treetrial.pipeline.job import Job
from treetrial.study import TableSettings
from treetrial.tables.checks import Checks
from treetrial.tables.columns import read_number_column
from treetrial.tables.dataset import Dataset
from treetrial.tables.kinds import Schema


def main(job: Job) -> None:
    (_, about), study = read_parquet(job.input("table")), TableSettings(**job.ticket["settings"])
    file, known = about["checks"]["file"], Schema(**about["schema"])
    losses, schema = read_number_column(
        Path(file), job.ticket["column"], study, known, Checks(file)
    )
    usual = usual_loss(
        losses, Dataset.load(job.input("dataset"), features=False), checks := Checks(file)
    )
    table = complete_losses(losses, usual, checks).to_frame("loss")
    write_parquet(table, {"usual": usual, "schema": asdict(schema)}, job.output("losses"))
    write_json(checks.notes, job.output("checks"))
