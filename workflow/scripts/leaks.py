from treetrial.config.study import FeatureSettings
from treetrial.evaluation.leaks import find_leaks
from treetrial.features.dataset import Dataset
from treetrial.files import write_json
from treetrial.pipeline.job import Job


def main(job: Job) -> None:
    alarms = find_leaks(
        Dataset.load(job.input("dataset"), splits=("train", "valid", "test")),
        FeatureSettings(**job.ticket["settings"]),
    )
    write_json(alarms, job.output("alarms"))
