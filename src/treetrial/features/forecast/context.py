"""All that is known of some rows at their origins. Training, backtests and `predict` all use this."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, Ints, filled
from treetrial.config.study import FeatureSettings
from treetrial.data.panels.grid import Panel
from treetrial.features.forecast.holidays import days_around_holidays
from treetrial.features.forecast.known import KnownColumn
from treetrial.features.forecast.launches import borrowed_levels
from treetrial.features.forecast.lives import closures, discontinued
from treetrial.features.forecast.statistical.forecasts import Statistical, statistical_forecasts
from treetrial.features.forecast.statistical.naive import seasonal_naive
from treetrial.features.forecast.windows import EVER, Windows
from treetrial.features.metadata import uplift
from treetrial.features.transformers import Context

CROSTON_ALPHA = 0.1
NAIVE_SHARE = 0.3  # of the naive error, added to a fit's own, which is too low on a short history
LEAST_SPREAD = 1e-3  # of a series' size
MOST_POOLED = 5  # times its level, so that one series' spike is not the panel's


@dataclass(frozen=True)
class History:
    """A panel's demand, and what training has settled about it."""

    panel: Panel
    demand: Floats
    known: dict[str, KnownColumn]
    seasons: list[int] | None  # Format 1 has none, and knows nothing of closures or launches.


@dataclass(frozen=True)
class Relative:
    """A feature in the units of each row's target. If `shifted`, it is itself a forecast."""

    context: ForecastContext
    make: Callable[[], Floats]
    shifted: bool

    def __call__(self) -> Floats:
        if self.context.scaling == "none":
            return self.make()
        shift, scale = self.context.shift_and_scale
        return (self.make() - shift * self.shifted) / np.where(scale > 0, scale, np.nan)


class ForecastContext(Context):
    def __init__(
        self,
        history: History,
        rows: pd.DataFrame,
        places: tuple[Ints, Ints, Ints],
        study: FeatureSettings,
        threads: int = 1,
    ) -> None:
        """`places` are the rows' series, periods and origins."""
        super().__init__(rows, study)
        self.panel, self.known, self.threads = history.panel, history.known, threads
        self.series, self.period, self.origin = self.places = places
        self.format_1, self.scaling = history.seasons is None, study.history.scaling
        self.step, demand = self.panel.frequency.step, history.demand
        self.closed, self.closed_values = np.zeros(len(rows), bool), dict[str, list[str]]()
        if history.seasons is None:
            self.scaling = self.scaling.replace("residual", "ratio")
        else:
            self.step = self.step.with_seasons(history.seasons)
            shut, self.closed, self.closed_values = closures(self.panel, rows, places, study)
            if shut.any() and study.history.automatic:
                demand = np.where(self.panel.grid(shut) == 1, np.nan, demand)
        self.past = Windows(demand, *places)

    @cached_property
    def times(self) -> tuple[Ints, pd.DatetimeIndex]:
        """Each row's place among the distinct times, and those."""
        return pd.factorize(self.rows[self.study.time], use_na_sentinel=False)

    @cached_property
    def holidays(self) -> list[Floats]:
        which, times = self.times
        return [days[which] for days in days_around_holidays(times, str(self.study.holidays))]

    @cached_property
    def age(self) -> Ints:
        return self.past.age()

    @cached_property
    def idle(self) -> Flags:
        """The rows in which nothing will be sold."""
        if self.scaling != "residual":
            return self.closed
        lead = self.period - self.origin
        return self.closed | discontinued(self.past, self.nonzero, lead, self.step)

    @cached_property
    def size(self) -> Floats:
        """A series' recent magnitude. Older periods keep it above zero when sales pause."""
        sizes, long = self.past.of(np.abs(self.past.grid)), self.step.long
        ever, older = sizes.mean(EVER), sizes.mean(4 * long)
        month = filled(sizes.mean(long), older)
        latest = month if self.scaling == "residual" else filled(sizes.mean(self.step.short), month)
        return filled(np.maximum(0.5 * latest + 0.4 * month + 0.1 * older, 0.02 * ever), ever)

    @cached_property
    def statistical(self) -> Statistical:
        step = self.step
        return statistical_forecasts(
            self.past.grid, self.places, step.seasons, step.spans, self.threads
        )

    @cached_property
    def panel_season(self) -> Floats:
        """The seasonal index of all the series together, each counting alike."""
        grid = pd.DataFrame(self.past.grid.T)
        levels = grid.abs().rolling(max([self.step.long, *self.step.seasons]), min_periods=1).mean()
        together = (grid / levels).clip(0, MOST_POOLED).mean(axis="columns").to_numpy()
        which, pairs = pd.factorize(self.period * (wide := 2**31) + self.origin.clip(0))
        places = 0 * pairs, pairs // wide, pairs % wide
        found = statistical_forecasts(np.array([together]), places, self.step.seasons, [1], 1)
        return filled(found.ets / np.where(found.plain > 0, found.plain, np.nan), 1)[which]

    @cached_property
    def launches(self) -> tuple[Floats, Floats]:
        """For a row with no history, a borrowed forecast and the error to expect of it."""
        found, new = np.full((2, len(self.age)), np.nan), np.flatnonzero(self.age == 0)
        if not self.format_1 and (self.origin[new] > 0).any():
            table, rows = self.panel.table, self.rows.iloc[new]
            labels = table.select_dtypes("category").columns.intersection(rows.columns)
            names = [name for name in labels if name not in self.study.known]
            level, doubt = borrowed_levels(
                self.panel, self.past.grid, rows, self.origin[new], names
            )
            level *= self.panel_season[new]
            found[:, new] = level, level * np.expm1(doubt)
        return found[0], found[1]

    @cached_property
    def naive(self) -> tuple[Floats, Floats, Floats]:
        return seasonal_naive(self.past, self.step.seasons)

    @cached_property
    def spread(self) -> Floats:
        """The size of error to expect. It is zero for a series that stands still."""
        recent = self.past.spread(2 * self.step.long)
        if self.scaling != "residual":
            return filled(recent, self.launches[1])
        return filled(np.where(recent == 0, 0, self._error), self.launches[1])

    @cached_property
    def _error(self) -> Floats:
        young = self.size * np.maximum(0.5 ** np.minimum(self.age, 20), LEAST_SPREAD)
        naive = NAIVE_SHARE**2 * filled(self.naive[2], 0)
        return np.sqrt(self.statistical.error**2 + naive + young**2)

    @cached_property
    def shift_and_scale(self) -> tuple[Floats, Floats]:
        """The shift and scale that make series, and a growing series' years, comparable."""
        history = np.where(self.age > 0, 1.0, np.nan)
        shift, scale = 0 * history, history
        match self.scaling:
            case "residual":
                shift = np.maximum((self.statistical.ets + self.statistical.theta) / 2, self.floor)
                scale = self._error * uplift(shift, self.size)
            case "ratio":
                scale = self.size
            case "difference":
                shift = filled(self.past.mean(self.step.long), self.past.last())
        # With no scale, a row is forecast by its shift alone, and no model learns from it.
        fixed = self.idle | ~np.isnan(self.launches[0])
        return np.where(self.idle, 0, filled(shift, self.launches[0])), np.where(fixed, 0, scale)

    def relative(self, make: Callable[..., Floats], *given: Any, shifted: bool = True) -> Relative:
        return Relative(self, partial(make, *given), shifted)

    @cached_property
    def floor(self) -> Floats:
        ever_negative = self.past.of(np.where(self.past.grid < 0, 1.0, np.nan)).age() > 0
        return np.where(ever_negative, -np.inf, 0.0)

    @cached_property
    def nonzero(self) -> Windows:
        return self.past.of(np.where(self.past.grid == 0, np.nan, self.past.grid))

    @cached_property
    def baselines(self) -> dict[str, Floats]:
        """With too little history, each falls back on the last value, and with none, on other series."""
        past, step = self.past, self.step
        chance = past.of(np.where(past.seen, past.grid != 0, np.nan)).smoothed(CROSTON_ALPHA)
        found = {
            "last_value": past.last(),
            "seasonal_naive": past.lag(step.season) if self.format_1 else self.naive[0],
            "trailing_mean": past.mean(step.short),
            "moving_average": past.mean(step.long),
            "croston": chance * self.nonzero.smoothed(CROSTON_ALPHA),
            "ets": np.maximum(self.statistical.ets, self.floor),
            "theta": np.maximum(self.statistical.theta, self.floor),
        }
        last = filled(found["last_value"], self.launches[0])
        return {name: np.where(self.closed, 0, filled(each, last)) for name, each in found.items()}

    @cached_property
    def stockout_share(self) -> Floats:
        assert self.study.stockouts
        out = self.panel.table[self.study.stockouts.column].to_numpy() > 0
        return self.past.of(self.panel.grid(out)).mean(self.step.long)

    def last_seen(self, name: str) -> Any:
        """The latest value of a column of any kind."""
        column = self.panel.table[name]
        positions = self.panel.grid(np.where(column.notna(), np.arange(len(column)), np.nan))
        latest = filled(self.past.of(positions).last(), -1).astype(int)
        return column.array.take(latest, allow_fill=True)
