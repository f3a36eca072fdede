from functools import partial
from pathlib import Path

from treetrial.config.study import TrainingSettings
from treetrial.errors import InputError
from treetrial.evaluation.timings import import_model, serving_costs, timed
from treetrial.experiments.conditions import conditions
from treetrial.features.dataset import Dataset
from treetrial.files import read_json, replacing, write_json, write_parquet
from treetrial.tasks.registry import task_for
from treetrial.training.budget import fold_count, model_config
from treetrial.training.train import train_model

dataset = Dataset.load(Path(snakemake.input.dataset))
study = TrainingSettings(**snakemake.params.settings)
name, params = snakemake.wildcards.model, snakemake.params.model["params"]
for trials in snakemake.input.trials:
    if "failure" in (found := read_json(Path(trials))):
        raise InputError("it was not tuned")
    params |= min(found, key=lambda trial: trial["loss"])["params"]
config = model_config(dataset, name, params, study.seed, snakemake.threads)
folds = fold_count(dataset, snakemake.params.model["folds"])
validate = partial(task_for(dataset.task).validate, dataset, study, folds) if folds else None
import_model(config)
with timed(costs := dict[str, float]()):
    predictions, record, model = train_model(dataset, conditions(dataset, config, study), validate)
costs["fit_seconds"] /= len(record)
with replacing(saved := Path(snakemake.output.model)) as folder:
    model.save(folder)
write_json(costs | serving_costs(model, dataset.rows("test"), saved), Path(snakemake.output.costs))
write_parquet(predictions, record, Path(snakemake.output.predictions))
