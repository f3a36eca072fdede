from pathlib import Path

from treetrial.config.sections import Backtest
from treetrial.config.study import DecisionSettings, FeatureSettings, PlanningSettings
from treetrial.evaluation.overview import checks_table
from treetrial.evaluation.predictions import EVERY_SPLIT, failures_in, load_predictions
from treetrial.features.dataset import Dataset
from treetrial.files import read_json, read_parquet, write_csv
from treetrial.tasks.base import judge_models
from treetrial.tasks.classification.thresholds import ThresholdSelector
from treetrial.tasks.forecast.tables import planning_tables
from treetrial.training.effort import fold_count

dataset = Dataset.load(Path(snakemake.input.dataset), features=False)
table, _ = read_parquet(Path(snakemake.input.table))
study = FeatureSettings(**snakemake.params.features)
predictions = list(map(Path, snakemake.input.predictions))
scored = list(load_predictions(predictions, EVERY_SPLIT))
losses = next((read_parquet(Path(path))[0]["loss"] for path in snakemake.input.losses), None)
notes = [note for path in map(Path, snakemake.input.notes) for note in read_json(path)]
selector = ThresholdSelector.of(DecisionSettings(**snakemake.params.decisions), dataset, losses)
planning, how = PlanningSettings(**snakemake.params.planning), study.backtest or Backtest()
rounds = fold_count(dataset, snakemake.params.folds, "linear")
tables = judge_models(dataset, table, scored, study, selector)
tables |= planning_tables(dataset, table, scored, planning, rounds, how)
tables["checks"] = checks_table(notes + failures_in(predictions), scored)
for name, each in tables.items():
    write_csv(each, Path(snakemake.output[name]))
