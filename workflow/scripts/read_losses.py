from pathlib import Path

from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks
from treetrial.features.dataset import Dataset
from treetrial.files import write_json, write_parquet
from treetrial.pipeline.verifying import all_unchanged
from treetrial.tasks.classification.costs import complete_losses, read_losses, usual_loss

dataset = Dataset.load(Path(snakemake.input.dataset), features=False)
study, data = TableSettings(**snakemake.params.settings), snakemake.params.data
with all_unchanged(data) as file:
    losses, pipeline = read_losses(file, snakemake.params.column, dataset.pipeline, study)
usual = usual_loss(losses, dataset, checks := Checks(data["file"]))
table = complete_losses(losses, usual, checks).to_frame("loss")
about = {"usual": usual, "pipeline": pipeline.model_dump()}
write_parquet(table, about, Path(snakemake.output.losses))
write_json(checks.notes, Path(snakemake.output.checks))
