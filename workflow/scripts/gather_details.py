from pathlib import Path

import pandas as pd

from treetrial.evaluation.curves import confusion_table, curves_table
from treetrial.evaluation.overview import settings_table
from treetrial.evaluation.predictions import failures_in, load_predictions
from treetrial.evaluation.timings import costs_table
from treetrial.features.dataset import Dataset
from treetrial.files import read_json, read_parquet, write_csv
from treetrial.training.ensembles import correlations_table, weights_table

dataset = Dataset.load(Path(snakemake.input.dataset), features=False)
scored = list(load_predictions(map(Path, snakemake.input.predictions)))
times = dataset.rows("test").metadata.timeline
costs = {path.stem: read_json(path) for path in map(Path, snakemake.input.costs)}
write_csv(curves_table(scored, dataset.classes, times), Path(snakemake.output.curves))
write_csv(confusion_table(scored, dataset.classes), Path(snakemake.output.confusion))
write_csv(weights_table(scored), Path(snakemake.output.weights))
write_csv(correlations_table(scored), Path(snakemake.output.correlations))
write_csv(settings_table(scored), Path(snakemake.output.settings))
# A table that the study does not ask for is written empty, so that no earlier one lingers.
optional = {name: list(map(Path, snakemake.input[name])) for name in snakemake.params.optional}
for name, paths in optional.items():
    parts = [read_parquet(path)[0] for path in paths if not failures_in([path])]
    write_csv(pd.concat(parts or [pd.DataFrame(columns=["model"])]), Path(snakemake.output[name]))
failures = failures_in(path for paths in optional.values() for path in paths)
messages = pd.DataFrame(failures, columns=["message"]).drop_duplicates()
write_csv(messages, Path(snakemake.output.failures))
write_csv(costs_table(costs, weights_table(scored)), Path(snakemake.output.costs))
