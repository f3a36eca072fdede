from dataclasses import asdict
from pathlib import Path

from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks
from treetrial.data.panels.repairs import read_study_table
from treetrial.files import write_parquet
from treetrial.pipeline.verifying import unchanged

study, data = TableSettings(**snakemake.params.settings), snakemake.params.data
with unchanged(file := Path(data["file"]), data["digest"]):
    table, pipeline = read_study_table(file, study, checks := Checks(data["file"]))
about = {"checks": asdict(checks), "pipeline": pipeline.model_dump()}
write_parquet(table, about, Path(snakemake.output.table))
