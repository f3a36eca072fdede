from treetrial.experiments.decisions import decisions_table
from treetrial.experiments.overview import checks_table, splits_table
from treetrial.experiments.predictions import load_predictions
from treetrial.experiments.resampling import Resamples, units_of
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
    scored = list(load_predictions(job.input_list("predictions")))
    test = table.loc[dataset.rows("test").features.index]
    resamples = Resamples.of(units_of(test, study), study.seed)
    segments = find_segments(test, chosen_segments(study, dataset, table), dataset.features)
    notes = [note for path in job.input_list("notes") for note in read_json(path)]
    metrics, comparisons = score_models(scored, resamples)
    write_csv(metrics, job.output("metrics"))
    write_csv(comparisons, job.output("comparisons"))
    write_csv(segments_table(scored, segments, resamples), job.output("segments"))
    write_csv(decisions_table(scored, dataset.classes, decide.capacity), job.output("decisions"))
    write_csv(splits_table(dataset), job.output("splits"))
    write_csv(checks_table(notes, scored), job.output("checks"))
