"""The page over all the studies in a folder of results."""

from pathlib import Path

import pandas as pd

from treetrial.report.page import render
from treetrial.report.wording import count_statuses


def index_page(folder: Path, names: list[str], lessons: bool) -> str:
    studies = {}
    for name in names:
        headline = (folder / name / "work/headline.txt").read_text("utf-8")
        studies[name] = headline.partition("\n")[0].removeprefix(f"{name}: ")
    claims, parity = (
        pd.read_csv(path, dtype={"published": "str"}) if path.exists() else None
        for path in (folder / "claims.csv", folder / "parity.csv")
    )
    counted = claims is not None and count_statuses(claims)
    tables = {"claims": claims, "parity": parity}
    return render("index.html", studies=studies, statuses=counted, lessons=lessons, **tables)
