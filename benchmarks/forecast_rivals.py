"""Seasonal naive, ETS + Theta and zero-shot Chronos-2 on the folders that panels.py has written.

    RIVALS_PYTHON benchmarks/forecast_rivals.py WORK/*

They see the target alone. For statsforecast, an absent period takes the last season's value.
"""

import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

DECILES = [each / 10 for each in range(1, 10)]
COLUMNS = ["prediction", "quantile_0.1", "quantile_0.5", "quantile_0.9"]
MOST_PERIODS = 2048


def filled(values: np.ndarray, season: int) -> np.ndarray:
    own = pd.Series(values)
    return own.groupby(own.index % season).ffill().ffill().bfill().to_numpy()


def seasonal_naive(histories: list[np.ndarray], horizon: int, season: int) -> list[np.ndarray]:
    repeated = (np.resize(filled(each, season)[-season:], horizon) for each in histories)
    return [np.column_stack([each, np.full((horizon, 3), np.nan)]) for each in repeated]


def ets_theta(histories: list[np.ndarray], horizon: int, season: int) -> list[np.ndarray]:
    from statsforecast import models

    def one(model: Any, values: np.ndarray) -> np.ndarray:
        try:
            found = model.forecast(values, horizon, level=[80])
        except Exception:  # It has many ways to refuse a short series.
            return np.full((horizon, 4), values.mean())
        return np.column_stack([found[key] for key in ("mean", "lo-80", "mean", "hi-80")])

    pair = [models.AutoETS(season), models.AutoTheta(season)]
    if season in (24, 48):
        trends = models.AutoETS(model="ZZN"), models.AutoTheta()
        pair = [models.MSTL([season, 7 * season], each) for each in trends]
    return [np.mean([one(model, filled(y, season)) for model in pair], axis=0) for y in histories]


@cache
def pipeline() -> Any:
    from chronos import Chronos2Pipeline

    return Chronos2Pipeline.from_pretrained("amazon/chronos-2")


def chronos(histories: list[np.ndarray], horizon: int, season: int) -> list[np.ndarray]:
    found, _ = pipeline().predict_quantiles(histories, horizon, DECILES, batch_size=32)
    deciles = (each[0].numpy() for each in found)
    return [np.column_stack([each.mean(axis=1), each[:, ::4]]) for each in deciles]


def main(folder: Path) -> None:
    about = json.loads((folder / "about.json").read_text())
    past, new = (pd.read_csv(folder / f"{n}.csv", parse_dates=["time"]) for n in ("past", "new"))
    firsts, names, histories, leads = new.groupby("series")["time"].min(), [], [], []
    for name, own in past[past["series"].isin(firsts.index)].groupby("series"):
        wanted = new["time"][new["series"] == name]
        times = pd.date_range(own["time"].min(), wanted.max(), freq=about["step"])
        values = own.set_index("time")["y"].reindex(times[times <= own["time"].max()])
        names.append(wanted.index)
        histories.append(values.to_numpy(float)[-MOST_PERIODS:])
        leads.append(times.get_indexer(wanted) - len(values))
    horizon = int(max(map(max, leads))) + 1
    for rival in seasonal_naive, ets_theta, chronos:
        if not (file := folder / f"{rival.__name__}.csv").exists():
            found = rival(histories, horizon, about["season"])
            rows = np.concatenate([each[at] for each, at in zip(found, leads, strict=True)])
            table = pd.DataFrame(rows, np.concatenate(names), COLUMNS).reindex(new.index)
            table.clip(lower=0 if past["y"].min() >= 0 else None).to_csv(file, index=False)


if __name__ == "__main__":
    for each in sys.argv[1:]:
        main(Path(each))
