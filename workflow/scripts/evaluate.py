from treetrial.experiments.decisions import Decider
from treetrial.experiments.overview import checks_table, splits_table
from treetrial.experiments.predictions import EVERY_SPLIT, load_predictions
from treetrial.experiments.resampling import resample_test_rows
from treetrial.experiments.scoring import score_models
from treetrial.experiments.segments import chosen_segments, find_segments, segments_table
from treetrial.files import read_json, read_parquet, write_csv
from treetrial.pipeline.job import Job
from treetrial.study import DecisionSettings, FeatureSettings
from treetrial.tables.dataset import Dataset


def main(job: Job) -> None:
    decide, study = (
        DecisionSettings(**job.ticket["settings"]),
        FeatureSettings(**job.ticket["roles"]),
    )
    dataset, (table, _) = Dataset.load(job.input("dataset")), read_parquet(job.input("table"))
    scored = list(load_predictions(job.input_list("predictions"), EVERY_SPLIT))
    losses = next((read_parquet(path)[0]["loss"] for path in job.input_list("losses")), None)
    test, resamples = (
        table.loc[dataset.rows("test").features.index],
        resample_test_rows(dataset, study),
    )
    segments = find_segments(test, chosen_segments(study, dataset, table), dataset.features)
    notes = [note for path in job.input_list("notes") for note in read_json(path)]
    tables = Decider.of(decide, dataset, losses).tables(scored, resamples)
    tables["metrics"], tables["comparisons"] = score_models(scored, resamples)
    tables["segments"] = segments_table(scored, segments, resamples)
    tables["splits"], tables["checks"] = splits_table(dataset), checks_table(notes, scored)
    for name, each in tables.items():
        write_csv(each, job.output(name))
