from pathlib import Path

from treetrial.digests import file_digest, value_digest
from treetrial.features.dataset import Dataset
from treetrial.files import write_json
from treetrial.training.budget import fold_count, model_config
from treetrial.training.tuning import tune

dataset = Dataset.load(source := Path(snakemake.input.dataset))
name, model = snakemake.wildcards.model, snakemake.params.model
config = model_config(dataset, name, model["params"], model["seed"], snakemake.threads)
# The journal is no output of the rule, so that it outlives a failure or a change of budget.
journal = (output := Path(snakemake.output.trials)).with_suffix(".journal")
key = value_digest([name, model, snakemake.params.fingerprint, file_digest(source)])
folds = fold_count(dataset, model["folds"]) or 5
write_json(tune(dataset, config, folds, snakemake.params.tuning["trials"], journal, key), output)
