from pathlib import Path

from treetrial.features.dataset import Dataset
from treetrial.files import replacing, write_parquet
from treetrial.training.ensembles import combine

dataset = Dataset.load(Path(snakemake.input.dataset), features=False)
members = list(map(Path, snakemake.input.members))
predictions, record, model = combine(snakemake.wildcards.model, members, dataset)
with replacing(Path(snakemake.output.model)) as folder:
    model.save(folder)
write_parquet(predictions, record, Path(snakemake.output.predictions))
