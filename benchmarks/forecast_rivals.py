"""mlforecast and statsforecast on a panel that forecast.py has exported. It runs this by itself.

mlforecast is fitted once, on all that comes before the first origin, as our models are. The
statistical models are fitted afresh at every origin. Absent periods take last season's value.
"""

import json
import sys
from pathlib import Path

import lightgbm
import pandas as pd
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean, RollingStd
from pandas.tseries.frequencies import to_offset
from statsforecast import StatsForecast, models


def regular(table: pd.DataFrame, season: int, end: int) -> tuple[pd.DataFrame, pd.DateOffset]:
    step = (table["ds"].max() - table["ds"].min()) / (table["period"].max() - 1)
    grid = pd.MultiIndex.from_product(
        [table["series"].unique(), range(1, end + 1)], names=["series", "period"]
    )
    full = table.set_index(["series", "period"]).reindex(grid)
    full["y"] = full["y"].fillna(full.groupby("series")["y"].shift(season))
    full = full.groupby("series").ffill().dropna(subset="y").fillna(0).reset_index()
    full["ds"] = table["ds"].min() + step * (full["period"] - 1)
    return full.assign(
        unique_id=pd.factorize(full["series"])[0], item=lambda rows: rows["unique_id"]
    ), to_offset(step)


def windows(table: pd.DataFrame, origins: list[int], first: int, last: int) -> pd.DataFrame:
    """These periods around each origin, as series of their own, so that one call forecasts them all."""
    starts, width = table.groupby("item")["period"].transform("min"), table["item"].max() + 1
    return pd.concat(
        rows.assign(unique_id=rows["item"] + at * width)
        for at, origin in enumerate(origins)
        for rows in [
            table[table["period"].between(origin + first, origin + last) & (starts <= origin)]
        ]
    )


def main(stem: Path) -> None:
    about = json.loads(stem.with_suffix(".json").read_text())
    origins, horizon, season = about["origins"], about["horizon"], about["season"]
    table, step = regular(
        pd.read_parquet(stem.with_suffix(".parquet")), season, origins[-1] + horizon
    )
    day, keys = season // 7, ["series", "period"]
    past = windows(table, origins, -min(26 * season, 1400), 0)
    future = windows(table, origins, 1, horizon)
    shared = {"verbose": -1, "n_jobs": 2}
    learners = {
        "default": lightgbm.LGBMRegressor(**shared),
        "tweedie": lightgbm.LGBMRegressor(objective="tweedie", **shared),
    }
    answers = future[["unique_id", "ds", *keys]]
    for name, learner in learners.items():
        trees = MLForecast(
            {f"mlforecast {name}": learner},
            step,
            lags=sorted({1, 2, day, season, 2 * season, 4 * season}),
            lag_transforms={
                1: [RollingMean(season), RollingMean(4 * season), RollingStd(4 * season)],
                season: [RollingMean(season)],
            },
            date_features=["dayofweek", "month"] + ["hour", "minute"] * (day > 1),
        )
        train = table[table["period"] <= origins[0]].drop(columns=keys)
        trees.fit(
            train.assign(y=train["y"].clip(lower=0)) if name == "tweedie" else train,
            static_features=["item"],
        )
        known = future.drop(columns=[*keys, "y", "item"])
        found = trees.predict(
            horizon, new_df=past.drop(columns=keys), X_df=known if known.shape[1] > 2 else None
        )
        answers = answers.merge(found)
    simple = [
        models.SeasonalNaive(season),
        models.WindowAverage(4 * season),
        models.SeasonalWindowAverage(season, 4),
        models.SimpleExponentialSmoothingOptimized(),
        models.CrostonSBA(),
        models.TSB(0.1, 0.1),
        models.HistoricAverage(),
    ]
    found = StatsForecast(simple, step, n_jobs=2, fallback_model=models.HistoricAverage()).forecast(
        horizon, past[["unique_id", "ds", "y"]]
    )
    found = found.set_index(["unique_id", "ds"]).apply(
        lambda each: each.fillna(found["HistoricAverage"].set_axis(each.index))
    )
    answers = answers.merge(found.add_prefix("statsforecast ").reset_index())
    answers.drop(columns=["unique_id", "ds"]).to_parquet(f"{stem}_rivals.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
