from pathlib import Path

from treetrial.evaluation.predictions import failures_in
from treetrial.files import write_json
from treetrial.models.registry import UNSERVED
from treetrial.pipeline.job import Job
from treetrial.serving.runs import publish


def main(job: Job) -> None:
    candidates = [path for path in job.input_list("predictions") if path.stem not in UNSERVED]
    number = None
    # A model that failed might have won, so the winner among the rest is not served.
    if not failures_in(candidates):
        number = publish(
            job.input("predictor").parent, Path(job.ticket["writes"]), job.ticket["owner"]
        )
    write_json({"run": number}, job.output("published"))
