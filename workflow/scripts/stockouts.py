from treetrial.config.study import FeatureSettings
from treetrial.experiments.stockouts import compare_treatments
from treetrial.files import read_parquet, write_parquet
from treetrial.pipeline.job import Job


def main(job: Job) -> None:
    (table, _), study = read_parquet(job.input("table")), FeatureSettings(**job.ticket["settings"])
    write_parquet(compare_treatments(table, study, job.threads), {}, job.output("stockouts"))
