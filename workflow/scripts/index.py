import pandas as pd

from treetrial.claims.verdicts import tally
from treetrial.files import write_text
from treetrial.pipeline.job import Job
from treetrial.report.page import render


def main(job: Job) -> None:
    folder = job.output("index").parent
    headlines = {name: folder / name / "work/headline.txt" for name in job.ticket["studies"]}
    studies = {
        name: path.read_text("utf-8").partition("\n")[0].removeprefix(f"{name}: ")
        for name, path in headlines.items()
    }
    claims, parity = (
        pd.read_csv(path, dtype={"published": "str"}) if path.exists() else None
        for path in (folder / "claims.csv", folder / "parity.csv")
    )
    counted = claims is not None and tally(claims)
    write_text(
        render(
            "index.html",
            studies=studies,
            claims=claims,
            parity=parity,
            tally=counted,
            lessons=job.ticket["lessons"],
        ),
        job.output("index"),
    )
