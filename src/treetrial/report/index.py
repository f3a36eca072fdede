"""The page over all the studies in a folder of results."""

from pathlib import Path

import pandas as pd

from treetrial.report.page import render
from treetrial.report.wording import count_statuses


def index_page(folder: Path, names: list[str], lessons: bool) -> str:
    headlines = {name: (folder / name / "work/headline.txt").read_text("utf-8") for name in names}
    studies = {
        name: text.partition("\n")[0].removeprefix(f"{name}: ") for name, text in headlines.items()
    }
    claims, parity = (
        pd.read_csv(path, dtype={"published": "str"}) if path.exists() else None
        for path in (folder / "claims.csv", folder / "parity.csv")
    )
    counted = claims is not None and count_statuses(claims)
    return render(
        "index.html",
        studies=studies,
        claims=claims,
        parity=parity,
        statuses=counted,
        lessons=lessons,
    )
