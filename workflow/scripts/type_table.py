from dataclasses import asdict
from pathlib import Path

from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks
from treetrial.files import write_parquet
from treetrial.pipeline.verifying import all_unchanged
from treetrial.tasks.registry import task_for

study, data = TableSettings(**snakemake.params.settings), snakemake.params.data
with all_unchanged(data) as file:
    table, pipeline = task_for(study.task).read(file, study, checks := Checks(data["file"]))
about = {"checks": asdict(checks), "pipeline": pipeline.model_dump()}
write_parquet(table, about, Path(snakemake.output.table))
