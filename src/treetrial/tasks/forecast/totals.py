"""A forecast's totals: how their parts are reconciled, their quantiles, and their accuracy."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, ratio
from treetrial.tasks.forecast.quantiles import ResidualQuantiles, latest
from treetrial.tasks.forecast.reconciliation import Totals, reconciled

# How much of the least-squares adjustment each method makes.
METHODS = {"bottom_up": 0.0, "half_mint": 0.5, "mint": 1.0}
LEAST_GAIN, MOST_HARM = 0.02, 0.01  # over all levels, and to the series that orders are made for
CORRELATIONS = 0, 0.003, 0.01, 0.03, 0.1, 0.3, 1
SERIES = "series"


def summed(totals: Totals, rows: pd.DataFrame) -> pd.DataFrame:
    """`apart` and `together` are a total's variance if its parts' errors cancel, and if they do not."""
    amounts = {name: totals.sum(rows[name]) for name in ("target", "predicted") if name in rows}
    return totals.keys.assign(
        **amounts,
        lead=totals.keys["period"] - totals.keys["origin"],
        apart=totals.sum(rows["unit"] ** 2),
        together=totals.sum(rows["unit"]) ** 2,
        dormant=(totals.sum(rows["dormant"]) > 0) & (totals.sum(rows["unit"]) == 0),
        floor=np.where(totals.sum(rows["floor"] < 0), -np.inf, 0),
        ceiling=np.where(totals.sum(rows["ceiling"] > 0), np.inf, 0),
    )


def _with_units(sums: pd.DataFrame, correlation: float) -> pd.DataFrame:
    return sums.assign(
        unit=np.sqrt((1 - correlation) * sums["apart"] + correlation * sums["together"])
    )


@dataclass(frozen=True)
class LevelQuantiles:
    """From the errors of one level's own totals. The parts' quantiles would not add up to these."""

    correlation: float  # between the errors of two parts
    errors: ResidualQuantiles

    @classmethod
    def of(cls, sums: pd.DataFrame, levels: list[float]) -> Self:
        moving = sums[sums["apart"] > 0]

        def loss(correlation: float) -> float:
            """The negative log likelihood of Laplace errors."""
            unit = _with_units(moving, correlation)["unit"]
            errors = (moving["target"] - moving["predicted"]).abs() / unit
            return np.log(unit).mean() + np.log(errors.mean() + 1e-12)

        best = min(CORRELATIONS, key=loss)
        return cls(best, ResidualQuantiles.of(latest(_with_units(sums, best)), levels))

    def __call__(self, sums: pd.DataFrame) -> Floats:
        return self.errors(_with_units(sums, self.correlation))


@dataclass(frozen=True)
class TotalsBacktest:
    """One model's forecasts of every series, with their `adjustment`, and the totals of those."""

    rows: pd.DataFrame
    totals: Totals

    def by(self, method: str) -> pd.DataFrame:
        change = METHODS[method] * self.rows["adjustment"].to_numpy()
        return self.rows.assign(predicted=reconciled(self.rows, change))

    def at_each_level(self, method: str) -> pd.DataFrame:
        rows = self.by(method)
        own = rows[["target", "predicted"]].assign(level=SERIES, total=rows["series"])
        return pd.concat([summed(self.totals, rows), own], ignore_index=True)


def _squared_errors(backtest: TotalsBacktest, method: str) -> pd.Series:
    rows = backtest.at_each_level(method)
    return ((rows["target"] - rows["predicted"]) ** 2).groupby([rows["level"], rows["total"]]).sum()


def choose_method(backtests: list[TotalsBacktest]) -> str:
    """Bottom-up, unless another is better in each backtest. Each level and total counts alike."""
    gains = {"bottom_up": 0.0}
    usual = [_squared_errors(each, "bottom_up") for each in backtests]
    for method in list(METHODS)[1:]:
        ratios = (
            _squared_errors(each, method) / base
            for each, base in zip(backtests, usual, strict=True)
        )
        logs = pd.DataFrame(
            [np.log(each.clip(0.01, 100)).groupby("level").mean() / 2 for each in ratios]
        )
        if logs.mean(axis="columns").max() < -LEAST_GAIN and logs[SERIES].mean() < MOST_HARM:
            gains[method] = -logs.mean(axis=None)
    return max(gains, key=gains.__getitem__)


def level_quantiles(
    backtests: list[TotalsBacktest], method: str, levels: list[float]
) -> dict[str, LevelQuantiles]:
    sums = pd.concat(
        [summed(each.totals, each.by(method)) for each in backtests], ignore_index=True
    )
    return {name: LevelQuantiles.of(own, levels) for name, own in sums.groupby("level", sort=False)}


def totals_table(
    backtests: list[TotalsBacktest], test: TotalsBacktest, levels: list[float]
) -> pd.DataFrame:
    """Each method's accuracy on the test rows. `band` is the share between the outer quantiles."""
    chosen, rows = choose_method(backtests), []
    quantiles = level_quantiles(backtests, chosen, levels)
    for method in METHODS:
        for level, own in test.at_each_level(method).groupby("level", sort=False):
            errors, volume, band = (
                own["predicted"] - own["target"],
                own["target"].abs().sum(),
                np.nan,
            )
            if method == chosen and level in quantiles:
                limits = quantiles[level](own)
                band = own["target"].between(limits[:, 0], limits[:, -1])[own["apart"] > 0].mean()
            scores = np.sqrt((errors**2).mean()), *ratio(errors.agg([_absolute, "sum"]), volume)
            rows.append(
                (method, int(method == chosen), level, own["total"].nunique(), *scores, band)
            )
    columns = ["method", "served", "level", "count", "rmse", "wape", "bias", "band"]
    return pd.DataFrame(rows, columns=columns)


def _absolute(errors: pd.Series) -> float:
    return errors.abs().sum()
