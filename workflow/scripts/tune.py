from treetrial.digests import file_digest, value_digest
from treetrial.features.dataset import Dataset
from treetrial.files import write_json
from treetrial.pipeline.job import Job
from treetrial.training.effort import fold_count, model_config
from treetrial.training.tuning import tune


def main(job: Job) -> None:
    dataset, ticket = Dataset.load(job.input("dataset")), job.ticket
    config = model_config(dataset, ticket["model"], ticket["params"], ticket["seed"], job.threads)
    # The journal is no output of the rule, so that it outlives a failure or a change of budget.
    journal = job.output("trials").with_suffix(".journal")
    key = value_digest([ticket | {"trials": None}, file_digest(job.input("dataset"))])
    folds = fold_count(dataset, ticket["folds"], config.name) or 5
    write_json(tune(dataset, config, folds, ticket["trials"], journal, key), job.output("trials"))
