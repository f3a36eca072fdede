"""The default forecast beside its rivals, on the folders that panels.py has written.

    python benchmarks/forecast.py [--chronos] WORK/*

Each study is run and asked for the held-back horizon as a user would. Forecasts that a folder already
holds are kept. Only rows that every contender forecasts are scored, so a launch is not.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import TREETRIAL, quietly

RIVALS = ["seasonal_naive", "ets_theta", "chronos"]
LEVELS = [0.1, 0.5, 0.9]


def run(folder: Path, name: str, keys: dict[str, bool]) -> None:
    study, output = folder / f"{name}.yaml", folder / f"{name}.csv"
    if not output.exists():
        study.write_text(json.dumps(json.loads((folder / "study.yaml").read_text()) | keys))
        started = time.perf_counter()
        quietly(TREETRIAL, "run", study, "-d", folder, "--cores", 2)
        (folder / f"{name}.seconds").write_text(f"{time.perf_counter() - started:.0f}")
        quietly(TREETRIAL, "predict", study, folder / "new.csv", "-d", folder, "-o", output)


def scales(folder: Path) -> pd.DataFrame:
    """Each series' mean seasonal change; and its root mean square change since its first sale."""
    about = json.loads((folder / "about.json").read_text())
    past = pd.read_csv(folder / "past.csv", parse_dates=["time"])
    wide = past.pivot(index="time", columns="series", values="y").asfreq(about["step"])
    since_launch = wide.where(wide.fillna(0).ne(0).cummax())
    found = {
        "mase": wide.diff(about["season"]).abs().mean(),
        "rmsse": np.sqrt(since_launch.diff().pow(2).mean()),
    }
    return pd.DataFrame(found).where(lambda each: each > 0)


def scores(folder: Path, forecasts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The scaled error and the scaled pinball loss of each contender, as means over the series."""
    kind = json.loads((folder / "about.json").read_text())["error"]
    answer = pd.read_csv(folder / "answer.csv")
    unit, series = answer["series"].map(scales(folder)[kind]), answer["series"]
    unit = unit.where(np.all([each["prediction"].notna() for each in forecasts.values()], axis=0))
    found = {}
    for name, table in forecasts.items():
        error, power = (table["prediction"] - answer["y"]).abs() / unit, 1 + (kind == "rmsse")
        misses = [(answer["y"] - table[f"quantile_{level}"]) / unit for level in LEVELS]
        pinball = sum(np.maximum(q * e, (q - 1) * e) for q, e in zip(LEVELS, misses, strict=True))
        found[name] = {
            "error": ((error**power).groupby(series).mean() ** (1 / power)).mean(),
            "pinball": pinball.groupby(series).mean().mean() / len(LEVELS),
            "covered": ((misses[0] >= 0) & (misses[2] <= 0))[unit.notna()].mean(),
        }
    return pd.DataFrame(found)


def main(words: list[str]) -> None:
    ours = {"treetrial": {}} | ({"with_chronos": {"chronos": True}} if "--chronos" in words else {})
    found = {}
    for folder in (Path(word).resolve() for word in words if word != "--chronos"):
        for name, keys in ours.items():
            run(folder, name, keys)
        forecasts = {name: pd.read_csv(folder / f"{name}.csv") for name in [*ours, *RIVALS]}
        found[tuple(folder.name.rsplit("_", 1))] = scores(folder, forecasts)
    table = pd.concat(found, names=["panel", "origin", "score"])
    for score, part in table.groupby(["score", "panel"], sort=False).mean().groupby("score"):
        part = part.droplevel("score")
        part.loc["geometric mean"] = np.exp(np.log(part.where(part > 0)).mean())
        print(f"\n{score}\n{part.round(3).to_string()}")


if __name__ == "__main__":
    main(sys.argv[1:])
