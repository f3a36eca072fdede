from pathlib import Path

from treetrial.config.study import TrainingSettings
from treetrial.evaluation.predictions import EVERY_SPLIT, load_predictions
from treetrial.features.dataset import Dataset
from treetrial.files import replacing, write_parquet
from treetrial.tasks.registry import task_for
from treetrial.training.refit import refit_winner

scored = list(load_predictions(map(Path, snakemake.input.predictions), EVERY_SPLIT))
dataset = Dataset.load(Path(snakemake.input.dataset)).with_later_levels()
study, output = TrainingSettings(**snakemake.params.settings), Path(snakemake.output.model)
rows = task_for(dataset.task).refit_rows(dataset, study)
with replacing(output) as folder:
    unseen = refit_winner(
        dataset, rows, scored, study.seed, snakemake.threads, output.parent, folder
    )
write_parquet(unseen, {}, Path(snakemake.output.predictions))
