import pandas as pd

from treetrial.article.claims.studies import FIGURES
from treetrial.article.claims.verdicts import judge
from treetrial.config.paths import CLAIMS
from treetrial.evaluation.results import Results
from treetrial.files import read_json, write_csv, write_text
from treetrial.pipeline.job import Job
from treetrial.report.wording import tally


def main(job: Job) -> None:
    computed = {
        study: FIGURES[study](
            Results.load(job.input_list(f"{study}_tables")[0].parent),
            job.input_list(f"{study}_predictions"),
        )
        for study in job.ticket["studies"]
    }
    computed["hand"] = read_json(job.input("hand"))
    judged = judge(pd.read_csv(CLAIMS, dtype="str"), computed)
    write_csv(judged, job.output("claims"))
    write_text(f"claims: {tally(judged)}.\n", job.output("headline"))
