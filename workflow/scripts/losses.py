from pathlib import Path

from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks
from treetrial.features.dataset import Dataset
from treetrial.features.pipeline import FeaturePipeline
from treetrial.files import read_parquet, write_json, write_parquet
from treetrial.pipeline.job import Job
from treetrial.tasks.classification.costs import complete_losses, read_losses, usual_loss


def main(job: Job) -> None:
    (_, about), study = read_parquet(job.input("table")), TableSettings(**job.ticket["settings"])
    file, pipeline = about["checks"]["file"], FeaturePipeline(**about["pipeline"])
    losses, pipeline = read_losses(Path(file), job.ticket["column"], pipeline, study)
    usual = usual_loss(
        losses, Dataset.load(job.input("dataset"), features=False), checks := Checks(file)
    )
    table = complete_losses(losses, usual, checks).to_frame("loss")
    write_parquet(table, {"usual": usual, "pipeline": pipeline.model_dump()}, job.output("losses"))
    write_json(checks.notes, job.output("checks"))
