from pathlib import Path

from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks
from treetrial.features.dataset import Dataset
from treetrial.features.pipeline import FeaturePipeline
from treetrial.files import read_parquet, write_json, write_parquet
from treetrial.pipeline.verifying import unchanged
from treetrial.tasks.classification.costs import complete_losses, read_losses, usual_loss

_, about = read_parquet(Path(snakemake.input.table))
study, data = TableSettings(**snakemake.params.settings), snakemake.params.data
checks, pipeline = Checks(data["file"]), FeaturePipeline(**about["pipeline"])
with unchanged(file := Path(data["file"]), data["digest"]):
    losses, pipeline = read_losses(file, snakemake.params.column, pipeline, study)
usual = usual_loss(losses, Dataset.load(Path(snakemake.input.dataset), features=False), checks)
table = complete_losses(losses, usual, checks).to_frame("loss")
about = {"usual": usual, "pipeline": pipeline.model_dump()}
write_parquet(table, about, Path(snakemake.output.losses))
write_json(checks.notes, Path(snakemake.output.checks))
