from treetrial.experiments.evaluation import judge_models
from treetrial.experiments.overview import checks_table
from treetrial.experiments.planning import planning_tables
from treetrial.experiments.policies import Decider
from treetrial.experiments.portfolio import fold_count
from treetrial.experiments.predictions import EVERY_SPLIT, failures_in, load_predictions
from treetrial.files import read_json, read_parquet, write_csv
from treetrial.pipeline.job import Job
from treetrial.sections import Backtest
from treetrial.study import DecisionSettings, FeatureSettings, PlanningSettings
from treetrial.tables.dataset import Dataset


def main(job: Job) -> None:
    ticket, dataset = job.ticket, Dataset.load(job.input("dataset"), features=False)
    (table, _), study = read_parquet(job.input("table")), FeatureSettings(**ticket["roles"])
    scored = list(load_predictions(job.input_list("predictions"), EVERY_SPLIT))
    losses = next((read_parquet(path)[0]["loss"] for path in job.input_list("losses")), None)
    notes = [note for path in job.input_list("notes") for note in read_json(path)]
    decider = Decider.of(DecisionSettings(**ticket["settings"]), dataset, losses)
    planning, how = PlanningSettings(**ticket["planning"]), study.backtest or Backtest()
    rounds = fold_count(dataset, ticket["folds"], "linear")
    tables = judge_models(dataset, table, scored, study, decider)
    tables |= planning_tables(dataset, table, scored, planning, rounds, how)
    tables["checks"] = checks_table(notes + failures_in(job.input_list("predictions")), scored)
    for name, each in tables.items():
        write_csv(each, job.output(name))
