from importlib import import_module
from pathlib import Path

from treetrial.config.study import FittingSettings
from treetrial.experiments.inputs import ExperimentInputs
from treetrial.files import write_parquet

module, study = import_module(snakemake.params.module), FittingSettings(**snakemake.params.study)
files = Path(snakemake.input.dataset), Path(snakemake.input.table)
inputs = ExperimentInputs(study, *files, snakemake.params.models, snakemake.threads)
schema = module.EXPERIMENT.settings
for name, table in module.run(inputs, schema and schema(**snakemake.params.settings)).items():
    write_parquet(table, {}, Path(snakemake.output[name]))
