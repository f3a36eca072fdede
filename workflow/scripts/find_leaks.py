from pathlib import Path

from treetrial.config.study import FeatureSettings
from treetrial.evaluation.leaks import find_leaks
from treetrial.features.dataset import Dataset
from treetrial.files import write_json
from treetrial.tasks.registry import task_for

dataset = Dataset.load(Path(snakemake.input.dataset), splits=("train", "valid", "test"))
study = FeatureSettings(**snakemake.params.settings)
alarms = find_leaks(dataset, study.seed, *task_for(study.task).leak_scope(dataset, study))
write_json(alarms, Path(snakemake.output.alarms))
