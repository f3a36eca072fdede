from pathlib import Path

from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.features.pipeline import FeaturePipeline
from treetrial.files import read_parquet, write_json
from treetrial.tasks.registry import task_for

table, about = read_parquet(Path(snakemake.input.table))
checks, pipeline = Checks(**about["checks"]), FeaturePipeline(**about["pipeline"])
truth = next((read_parquet(path)[0]["y"] for path in map(Path, snakemake.input.truth)), None)
study = FeatureSettings(**snakemake.params.settings)
dataset = task_for(study.task).build(table, pipeline, study, checks, truth, snakemake.threads)
dataset.save(Path(snakemake.output.dataset))
write_json(checks.notes, Path(snakemake.output.checks))
