from pathlib import Path

from treetrial.config.sections import Sweep
from treetrial.config.study import FeatureSettings, TrainingSettings
from treetrial.evaluation.bootstrap import resample_test_rows
from treetrial.experiments.audit import audit
from treetrial.experiments.stockouts import compare_treatments
from treetrial.experiments.sweep import sweep
from treetrial.features.dataset import Dataset
from treetrial.files import read_parquet, write_parquet
from treetrial.training.effort import model_config

dataset = Dataset.load(Path(snakemake.input.dataset))
table, _ = read_parquet(Path(snakemake.input.table))
features, settings = FeatureSettings(**snakemake.params.features), snakemake.params.settings
training = TrainingSettings(**snakemake.params.training)
models = [
    model_config(dataset, name, params, training.seed, snakemake.threads)
    for name, params in snakemake.params.models.items()
]
if snakemake.params.name == "sweep":
    tables = [sweep(dataset, models[0], training, Sweep(**settings))]
elif snakemake.params.name == "audit":
    resamples = resample_test_rows(dataset, features)
    tables = list(audit(dataset, models, training, settings["share"], resamples))
    if features.id:
        tables[0].insert(3, "id", table[features.id][tables[0]["row"]].array)
else:
    tables = [compare_treatments(table, features, snakemake.threads)]
for each, path in zip(tables, snakemake.output, strict=True):
    write_parquet(each, {}, Path(path))
