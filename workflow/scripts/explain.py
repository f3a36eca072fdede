from treetrial.evaluation.importance import importances_table
from treetrial.features.dataset import Dataset
from treetrial.files import write_parquet
from treetrial.models.base import load_model
from treetrial.pipeline.job import Job


def main(job: Job) -> None:
    model = load_model(job.input("model"))
    dataset = Dataset.load(job.input("dataset"), splits=("test",))
    table = importances_table(job.ticket["model"], model, dataset, job.ticket["seed"])
    write_parquet(table, {}, job.output("importances"))
