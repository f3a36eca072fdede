from pathlib import Path

from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.files import read_parquet, write_json
from treetrial.tasks.forecast.building import build

table, about = read_parquet(Path(snakemake.input.table))
checks = Checks(**about["checks"])
truth = next((read_parquet(path)[0]["y"] for path in map(Path, snakemake.input.truth)), None)
dataset = build(table, FeatureSettings(**snakemake.params.settings), checks, truth)
dataset.save(Path(snakemake.output.dataset))
write_json(checks.notes, Path(snakemake.output.checks))
