from pathlib import Path

from treetrial.config.study import FeatureSettings
from treetrial.evaluation.leaks import find_leaks
from treetrial.features.dataset import Dataset
from treetrial.files import write_json

dataset = Dataset.load(Path(snakemake.input.dataset), splits=("train", "valid", "test"))
alarms = find_leaks(dataset, FeatureSettings(**snakemake.params.settings))
write_json(alarms, Path(snakemake.output.alarms))
