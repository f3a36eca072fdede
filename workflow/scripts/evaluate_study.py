from pathlib import Path

from treetrial.config.study import EvaluationSettings
from treetrial.evaluation.overview import checks_table
from treetrial.evaluation.predictions import EVERY_SPLIT, failures_in, load_predictions
from treetrial.features.dataset import Dataset
from treetrial.files import read_json, read_parquet, write_csv
from treetrial.tasks.base import TrainedStudy
from treetrial.tasks.evaluate import evaluate_study
from treetrial.training.budget import fold_count

dataset = Dataset.load(Path(snakemake.input.dataset), features=False)
table, _ = read_parquet(Path(snakemake.input.table))
study = EvaluationSettings(**snakemake.params.settings)
predictions = list(map(Path, snakemake.input.predictions))
scored = list(load_predictions(predictions, EVERY_SPLIT))
losses = next((read_parquet(Path(path))[0]["loss"] for path in snakemake.input.losses), None)
notes = [note for path in map(Path, snakemake.input.notes) for note in read_json(path)]
folds = fold_count(dataset, snakemake.params.folds)
tables = evaluate_study(TrainedStudy(study, dataset, table, scored, losses), folds)
tables["checks"] = checks_table(notes + failures_in(predictions), scored)
for name, each in tables.items():
    write_csv(each, Path(snakemake.output[name]))
