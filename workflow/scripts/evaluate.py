from itertools import chain

from treetrial.experiments.decisions import Decider
from treetrial.experiments.overview import checks_table, splits_table
from treetrial.experiments.planning import planning_tables
from treetrial.experiments.portfolio import fold_count
from treetrial.experiments.predictions import EVERY_SPLIT, failures_in, load_predictions
from treetrial.experiments.resampling import resample_test_rows
from treetrial.experiments.scoring import score_models
from treetrial.experiments.segments import (
    chosen_segments,
    find_segments,
    forecast_segments,
    segments_table,
)
from treetrial.files import read_json, read_parquet, write_csv
from treetrial.pipeline.job import Job
from treetrial.sections import Backtest
from treetrial.study import DecisionSettings, FeatureSettings, PlanningSettings
from treetrial.tables.dataset import Dataset


def main(job: Job) -> None:
    decide = DecisionSettings(**job.ticket["settings"])
    study = FeatureSettings(**job.ticket["roles"])
    dataset = Dataset.load(job.input("dataset"), features=False)
    table, _ = read_parquet(job.input("table"))
    scored = list(load_predictions(job.input_list("predictions"), EVERY_SPLIT))
    losses = next((read_parquet(path)[0]["loss"] for path in job.input_list("losses")), None)
    test = table.loc[dataset.rows("test").features.index]
    resamples = resample_test_rows(dataset, study)
    segments = find_segments(test, chosen_segments(study, dataset, table), dataset.features)
    notes = [note for path in job.input_list("notes") for note in read_json(path)]
    notes += failures_in(job.input_list("predictions"))
    tables = Decider.of(decide, dataset, losses).tables(scored, resamples)
    planning = PlanningSettings(**job.ticket["planning"])
    rounds = fold_count(dataset, job.ticket["folds"], "linear")
    tables |= planning_tables(
        dataset, table, scored, planning, rounds, study.backtest or Backtest()
    )
    tables["metrics"], tables["comparisons"] = score_models(
        scored, resamples, {split: dataset.scales(split) for split in ("valid", "test")}
    )
    tables["segments"] = segments_table(
        scored, chain(forecast_segments(dataset.rows("test").references), segments), resamples
    )
    tables["splits"], tables["checks"] = splits_table(dataset), checks_table(notes, scored)
    for name, each in tables.items():
        write_csv(each, job.output(name))
