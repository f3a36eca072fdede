"""The default forecast's totals beside hierarchicalforecast's, on folders that panels.py has written.

    python benchmarks/totals.py RIVALS_PYTHON WORK/{m5,walmart,fresh,trips}_0

Each of these panels has two keys, which are its levels. Forecasts that a folder holds are kept.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from timing import TREETRIAL, quietly

LEVELS = {"total": [], "first": ["first"], "second": ["second"], "series": ["series"]}


def with_keys(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path)
    return rows.join(
        rows["series"].str.rsplit(n=1, expand=True).set_axis(["first", "second"], axis=1)
    )


def run(folder: Path) -> None:
    for name in "past", "new":
        with_keys(folder / f"{name}.csv").to_csv(folder / f"{name}_keys.csv", index=False)
    study = json.loads((folder / "study.yaml").read_text())
    study |= {"data": "past_keys.csv", "totals": ["first", "second"], "explain": False}
    (file := folder / "totals.yaml").write_text(json.dumps(study))
    quietly(TREETRIAL, "run", file, "-d", folder, "--cores", 2)
    quietly(
        TREETRIAL,
        "predict",
        file,
        folder / "new_keys.csv",
        "-d",
        folder,
        "-o",
        folder / "parts.csv",
    )


def scores(folder: Path) -> pd.DataFrame:
    """WAPE at each level, over the rows that every contender forecasts."""
    forecasts = pd.read_csv(folder / "hierarchicalforecast.csv")
    forecasts.insert(0, "treetrial", pd.read_csv(folder / "parts.csv")["prediction"])
    rows = with_keys(folder / "answer.csv").join(forecasts).dropna(subset=list(forecasts))
    found = {}
    for level, keys in LEVELS.items():
        sums = rows.groupby([*keys, "time"])[["y", *forecasts]].sum()
        found[level] = sums[list(forecasts)].sub(sums["y"], axis=0).abs().sum() / sums["y"].sum()
    return pd.DataFrame(found).T


def main(rivals: str, folders: list[Path]) -> None:
    for folder in folders:
        if not (folder / "parts.csv").exists():
            run(folder)
        if not (folder / "hierarchicalforecast.csv").exists():
            quietly(rivals, Path(__file__).with_name("totals_rivals.py"), folder)
        backtest = pd.read_csv(folder / "results/totals/totals.csv").query(
            "model == 'blend' and served"
        )
        print(f"\n{folder.name}\n{scores(folder).round(3)}\n{backtest.round(3).to_string()}")


if __name__ == "__main__":
    main(sys.argv[1], [Path(each).resolve() for each in sys.argv[2:]])
