from treetrial.config.study import TrainingSettings
from treetrial.errors import InputError
from treetrial.evaluation.timings import import_model, metered, serving_costs
from treetrial.features.dataset import Dataset
from treetrial.files import read_json, replacing, write_json, write_parquet
from treetrial.pipeline.job import Job
from treetrial.training.effort import fold_count, model_config
from treetrial.training.train import train_model


def main(job: Job) -> None:
    dataset, study = Dataset.load(job.input("dataset")), TrainingSettings(**job.ticket["settings"])
    name, params = job.ticket["model"], job.ticket["params"]
    for trials in job.input_list("trials"):
        if "failure" in (found := read_json(trials)):
            raise InputError("it was not tuned")
        params |= min(found, key=lambda trial: trial["loss"])["params"]
    config, costs = model_config(dataset, name, params, study.seed, job.threads), dict[str, float]()
    import_model(config)
    with metered(costs):
        predictions, record, model = train_model(
            dataset, config, study, fold_count(dataset, job.ticket["folds"], name)
        )
    costs["fit_seconds"] /= len(record)
    with replacing(job.output("model")) as folder:
        model.save(folder)
    write_json(
        costs | serving_costs(model, dataset.rows("test"), job.output("model")), job.output("costs")
    )
    write_parquet(predictions, record, job.output("predictions"))
