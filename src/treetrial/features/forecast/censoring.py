"""Sales during a stock-out only bound the demand from below."""

import numpy as np
import pandas as pd
from scipy.special import erfcx

from treetrial.arrays import Floats
from treetrial.config.study import FeatureSettings
from treetrial.data.panels.grid import Panel
from treetrial.features.forecast.known import MOST_TERMS, KnownColumn


class DemandFilter:
    """Each series' demand so far: a drifting level, a seasonal profile, and the known columns' effects.

    The level and the effects are the state of a Kalman filter, in units of the noise's variance.
    """

    def __init__(self, series: int, terms: int, season: int, long: int) -> None:
        self.state, self.profile = np.zeros((series, terms)), np.zeros((season, series))
        self.doubt = np.tile(np.diag([1e3] + [0.3] * (terms - 1)), (series, 1, 1))
        self.variance, self.seen, self._long = np.zeros(series), np.zeros(series), long

    def expect(self, period: int, terms: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the next period's demand."""
        self.doubt[:, 0, 0] += (2 / self._long) ** 2
        self._pull = np.einsum("sij,sj->si", self.doubt, terms)
        self._total = 1 + np.einsum("sk,sk->s", self._pull, terms)
        self._season = self.profile[period % len(self.profile)]
        mean = np.einsum("sk,sk->s", self.state, terms) + self._season
        return mean, np.sqrt(self.variance * self._total) + 1e-12

    def learn(self, errors: Floats, unknown: Floats) -> None:
        """`unknown` is the share of an error's variance that a stock-out left open."""
        known, errors = ~np.isnan(errors), np.nan_to_num(errors)
        self.seen += known
        gain = self._pull / self._total[:, None]
        self.state += gain * errors[:, None]
        self.doubt -= self._pull[:, :, None] * (gain * (known * (1 - unknown))[:, None])[:, None, :]
        rate = np.maximum(1 / (self.seen / len(self.profile) + 3), 0.08)
        self._season += rate * errors / self._total
        rate = np.maximum(1 / np.maximum(self.seen - 1, 1), 0.5 / self._long)
        rate = known * (self.seen > 1) * rate
        self.variance += rate * (errors**2 / self._total - (1 - unknown) * self.variance)


def _estimated_demand(
    panel: Panel, sales: Floats, out: Floats, known: dict[str, KnownColumn], full: float | None
) -> Floats:
    """Each censored cell becomes its expected demand, from its own series' earlier periods.

    With `full`, the share of the period that was out of stock adds that share of the usual demand.
    Without, the estimate is the mean of a normal demand above the sales. What is usual is then learnt
    from the estimate, as in the EM algorithm.
    """
    demand, terms, step = sales.copy(), _terms(panel.table, known), panel.frequency.step
    rows = np.nan_to_num(panel.grid(np.arange(len(terms)))).astype(np.intp)
    usual = DemandFilter(len(sales), terms.shape[1], step.season, step.long)
    for period in range(sales.shape[1]):
        mean, spread = usual.expect(period, terms[rows[:, period]])
        at, unknown = np.flatnonzero((out[:, period] > 0) & (usual.seen > 0)), np.zeros(len(sales))
        if full:
            unknown[at] = np.minimum(out[at, period] / full, 1)
            demand[at, period] += unknown[at] * mean[at].clip(0)
        elif len(at):
            z = (sales[at, period] - mean[at]) / spread[at]
            hazard = np.sqrt(2 / np.pi) / erfcx(z / np.sqrt(2))
            demand[at, period] = np.maximum(mean[at] + spread[at] * hazard, sales[at, period])
            unknown[at] = (1 + z * hazard - hazard**2).clip(0, 1)
        usual.learn(demand[:, period] - mean, unknown)
    return demand


def _terms(table: pd.DataFrame, known: dict[str, KnownColumn]) -> Floats:
    """A constant, then the known numbers standardised, then the levels of the known categories."""
    names = sorted(known, key=lambda name: table[name].dtype == "category")
    terms = [term for name in names for term in known[name].standardised(table[name])]
    return np.column_stack([np.ones(len(table)), *terms[:MOST_TERMS]])


def demand_grids(
    panel: Panel, known: dict[str, KnownColumn], study: FeatureSettings
) -> tuple[Floats, Floats]:
    """The demand that models learn from, and that which they are judged on."""
    sales = panel.grid(panel.table[study.target].to_numpy())
    if not study.stockouts or study.stockouts.method == "keep":
        return sales, sales
    out = panel.grid(panel.table[study.stockouts.column].to_numpy())
    estimated = _estimated_demand(panel, sales, out, known, study.stockouts.full)
    excluded = study.stockouts.method == "exclude"
    return np.where(out > 0, np.nan, sales) if excluded else estimated, estimated
