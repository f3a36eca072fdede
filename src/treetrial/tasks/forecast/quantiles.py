"""Quantiles from a model's own backtest errors. Those of one sample are in order, so they never cross."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.features.metadata import PanelMetadata, uplift

ROWS_IN_A_CELL, ENOUGH_ERRORS = 400, 800
MOST_SIGNALS, MOST_LEADS = 8, 4
LEAST_UNIT = 0.02  # of the usual one


def forecast_table(panel: PanelMetadata, predicted: Floats) -> pd.DataFrame:
    """Forecasts beside their metadata. `unit` is the size of error to expect."""
    unit = panel.spread.where(panel.ceiling > 0, 0) * uplift(predicted, panel.size.to_numpy())
    dormant = (unit == 0) & (panel.zeros > 0.5)
    return panel.to_frame().assign(predicted=predicted, unit=unit, lead=panel.lead, dormant=dormant)


@dataclass(frozen=True)
class ResidualQuantiles:
    """Quantiles of error / unit, by lead and by forecast / unit, which tells lumpy demand from smooth."""

    usual_unit: float
    leads: list[float]
    signals: list[float]
    # By cell, then by level. The last cell is for series that stand still.
    quantiles: list[list[float]]
    count: int = 0
    format_1: bool = False

    @classmethod
    def of(cls, rows: pd.DataFrame, levels: list[float]) -> Self:
        """`rows` have `target`, `predicted`, `unit` and `lead`."""
        usual = float(np.nan_to_num(rows["unit"][rows["unit"] > 0].median())) or 1.0
        unit, moving = cls(usual, [], [], [])._units(rows), (rows["unit"] != 0).to_numpy()
        moving = moving if moving.any() else ~moving
        cells = moving.sum() // ROWS_IN_A_CELL
        leads = _edges(rows["lead"], min(MOST_LEADS, int(np.sqrt(cells))))
        signal = (rows["predicted"] / unit)[moving]
        signals = _edges(signal, min(MOST_SIGNALS, cells // (len(leads) + 1)))
        cell = cls(usual, leads, signals, [])._cells(rows)
        errors = (rows["target"] - rows["predicted"]).to_numpy() / unit
        samples = [errors[cell == at] for at in range((len(leads) + 1) * (len(signals) + 1))]
        samples = [each if len(each) >= ROWS_IN_A_CELL / 4 else errors[moving] for each in samples]
        samples.append(errors[cell < 0] if (cell < 0).any() else errors)
        # Weibull's positions are those at which a further error falls below with the stated chance.
        found = [np.quantile(each, levels, method="weibull").tolist() for each in samples]
        return cls(usual, leads, signals, found, int(moving.sum()))

    def _units(self, rows: pd.DataFrame) -> Floats:
        # A series that sells nothing may be forecast 1e-9, which says nothing of its size.
        silent = (rows["predicted"] == 0) | (rows["dormant"] & (not self.format_1))
        size = rows["predicted"].abs().mask(silent)
        least = LEAST_UNIT * np.fmin(self.usual_unit, size)
        return np.fmax(rows["unit"].fillna(self.usual_unit), least).to_numpy()

    def _cells(self, rows: pd.DataFrame) -> Ints:
        signal = np.searchsorted(self.signals, rows["predicted"] / self._units(rows))
        cell = np.searchsorted(self.leads, rows["lead"]) * (len(self.signals) + 1) + signal
        return np.where(rows["unit"] == 0, -1, cell)

    def __call__(self, rows: pd.DataFrame) -> Floats:
        """A column for each level."""
        reach = self._units(rows)[:, None] * np.array(self.quantiles)[self._cells(rows)]
        limits = rows[["floor"]].to_numpy(), rows[["ceiling"]].to_numpy()
        return np.clip(rows[["predicted"]].to_numpy() + reach, *limits) * (limits[1] > 0) + 0.0


def _edges(values: pd.Series, count: int) -> list[float]:
    levels = np.arange(1, max(count, 1)) / max(count, 1)
    edges = np.unique(np.quantile(values, levels, method="lower"))
    return edges[edges < values.max()].astype(float).tolist()


def latest(rows: pd.DataFrame) -> pd.DataFrame:
    """The later half, if it is enough: the first rounds had less to learn from, and erred more."""
    late = rows[rows["origin"] >= rows["origin"].median()]
    enough = len(late) >= ENOUGH_ERRORS and late["lead"].max() == rows["lead"].max()
    return late if enough else rows


def evaluate_quantiles(
    backtests: pd.DataFrame, test: pd.DataFrame, levels: list[float]
) -> pd.DataFrame:
    misses = test[["target"]].to_numpy() - ResidualQuantiles.of(latest(backtests), levels)(test)
    pinball = np.maximum(misses * levels, misses * (np.array(levels) - 1)).mean(axis=0)
    shares = {"coverage": (misses <= 0).mean(axis=0), "below": (misses < 0).mean(axis=0)}
    return pd.DataFrame({"quantile": levels, "pinball": pinball, **shares})
