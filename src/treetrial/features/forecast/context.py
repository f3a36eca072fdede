"""All that is known of some rows at their origins. Training, backtests and `predict` all use this."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.config.study import FeatureSettings
from treetrial.data.panels.grid import Panel
from treetrial.features.forecast.holidays import days_around_holidays
from treetrial.features.forecast.known import KnownColumn
from treetrial.features.forecast.windows import EVER, Windows
from treetrial.features.metadata import PanelMetadata
from treetrial.features.transformers import Context

CROSTON_ALPHA = 0.1


class ForecastContext(Context):
    def __init__(
        self,
        panel: Panel,
        demand: Floats,
        rows: pd.DataFrame,
        places: tuple[Ints, Ints, Ints],
        known: dict[str, KnownColumn],
        study: FeatureSettings,
    ) -> None:
        """`places` are the rows' series, periods and origins."""
        super().__init__(rows, study)
        self.panel, self.step = panel, panel.frequency.step
        self.series, self.period, self.origin = places
        self.past, self.known = Windows(demand, *places), known

    @cached_property
    def times(self) -> tuple[Ints, pd.DatetimeIndex]:
        """Each row's place among the distinct times, and those."""
        return pd.factorize(self.rows[self.study.time], use_na_sentinel=False)

    @cached_property
    def holidays(self) -> list[Floats]:
        which, times = self.times
        return [days[which] for days in days_around_holidays(times, str(self.study.holidays))]

    @cached_property
    def size(self) -> Floats:
        """A series' recent magnitude. Older periods keep it above zero when sales pause."""
        sizes, long = self.past.of(np.abs(self.past.grid)), self.step.long
        ever, older = sizes.mean(EVER), sizes.mean(4 * long)
        month = _or(sizes.mean(long), older)
        recent = 0.5 * _or(sizes.mean(self.step.short), month) + 0.4 * month + 0.1 * older
        return _or(np.maximum(recent, 0.02 * ever), ever)

    @cached_property
    def shift_and_scale(self) -> tuple[Floats, Floats]:
        """The shift and scale that make series, and a growing series' years, comparable."""
        history = np.where(self.past.age() > 0, 1.0, np.nan)
        match self.study.history.scaling:
            case "ratio":
                return 0 * history, self.size
            case "difference":
                return _or(self.past.mean(self.step.long), self.past.last()), history
        return 0 * history, history

    def relative(
        self, make: Callable[..., Floats], *given: Any, shifted: bool = True
    ) -> Callable[[], Floats]:
        """A function that gives `make(*given)`, shifted and scaled as each row's target is."""

        def scaled() -> Floats:
            if self.study.history.scaling == "none":
                return make(*given)
            shift, scale = self.shift_and_scale
            return (make(*given) - shift * shifted) / np.where(scale > 0, scale, np.nan)

        return scaled

    @cached_property
    def nonzero(self) -> Windows:
        return self.past.of(np.where(self.past.grid == 0, np.nan, self.past.grid))

    @cached_property
    def baselines(self) -> dict[str, Floats]:
        """With too little history, each falls back on the last value."""
        past, step = self.past, self.step
        chance = past.of(np.where(past.seen, past.grid != 0, np.nan)).smoothed(CROSTON_ALPHA)
        naive = {
            "last_value": past.last(),
            "seasonal_naive": past.lag(step.season),
            "trailing_mean": past.mean(step.short),
            "moving_average": past.mean(step.long),
            "croston": chance * self.nonzero.smoothed(CROSTON_ALPHA),
        }
        return {name: _or(values, naive["last_value"]) for name, values in naive.items()}

    @cached_property
    def stockout_share(self) -> Floats:
        assert self.study.stockouts
        out = self.panel.table[self.study.stockouts.column].to_numpy() > 0
        return self.past.of(self.panel.grid(out)).mean(self.step.long)

    def last_seen(self, name: str) -> Any:
        """The latest value of a column of any kind."""
        column = self.panel.table[name]
        positions = self.panel.grid(np.where(column.notna(), np.arange(len(column)), np.nan))
        latest = _or(self.past.of(positions).last(), -1).astype(int)
        return column.array.take(latest, allow_fill=True)

    def metadata(self) -> PanelMetadata:
        past, (shift, scale) = self.past, self.shift_and_scale
        ever_negative = past.of(np.where(past.grid < 0, 1.0, np.nan)).age() > 0
        columns = {
            "time": self.rows[self.study.time].array,
            "series": np.append(self.panel.ids, 0)[self.series],
            "period": self.period,
            "origin": self.origin,
            "age": past.age(),
            "shift": shift,
            "scale": scale,
            "floor": np.where(ever_negative, -np.inf, 0.0),
            "size": self.size,
            "spread": past.spread(2 * self.step.long),
        }
        if self.study.stockouts:
            columns["stockouts"] = self.stockout_share
        index = self.rows.index
        series = {name: pd.Series(each, index, copy=False) for name, each in columns.items()}
        return PanelMetadata(**series, baselines=pd.DataFrame(self.baselines, index, copy=False))


def _or(values: Floats, fallback: Floats | float) -> Floats:
    return np.where(np.isnan(values), fallback, values)
