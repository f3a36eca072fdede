from treetrial.experiments.leaks import find_leaks
from treetrial.files import write_json
from treetrial.pipeline.job import Job
from treetrial.study import FeatureSettings
from treetrial.tables.dataset import Dataset


def main(job: Job) -> None:
    alarms = find_leaks(
        Dataset.load(job.input("dataset"), splits=("train", "valid", "test")),
        FeatureSettings(**job.ticket["settings"]),
    )
    write_json(alarms, job.output("alarms"))
