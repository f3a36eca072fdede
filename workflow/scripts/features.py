from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.files import read_parquet, write_json
from treetrial.pipeline.job import Job
from treetrial.tasks.forecast.building import build


def main(job: Job) -> None:
    table, about = read_parquet(job.input("table"))
    checks = Checks(**about["checks"])
    truth = next((read_parquet(path)[0]["y"] for path in job.input_list("truth")), None)
    dataset = build(table, FeatureSettings(**job.ticket["settings"]), checks, truth)
    dataset.save(job.output("dataset"))
    write_json(checks.notes, job.output("checks"))
