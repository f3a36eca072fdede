from pathlib import Path

from treetrial.evaluation.importance import importances_table
from treetrial.features.dataset import Dataset
from treetrial.files import write_parquet
from treetrial.models.base import load_model

model = load_model(Path(snakemake.input.model))
dataset = Dataset.load(Path(snakemake.input.dataset), splits=("test",))
table = importances_table(snakemake.wildcards.model, model, dataset, snakemake.params.seed)
write_parquet(table, {}, Path(snakemake.output.importances))
