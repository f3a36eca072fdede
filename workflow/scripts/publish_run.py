from pathlib import Path

from treetrial.evaluation.predictions import failures_in
from treetrial.files import write_json
from treetrial.models.registry import MODELS
from treetrial.serving.runs import publish

candidates = [path for path in map(Path, snakemake.input.predictions) if MODELS[path.stem].served]
number = None
# A model that failed might have won, so the winner among the rest is not served.
if not failures_in(candidates):
    source, served = Path(snakemake.input.predictor).parent, snakemake.params.served
    number = publish(source, Path(served["folder"]), served["owner"])
write_json({"run": number}, Path(snakemake.output.published))
