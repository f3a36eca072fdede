"""All that is known of some rows at their origins. Training, backtests and `predict` all use this."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.metrics import ratio
from treetrial.panels.calendars import PARTS, days_around_holidays
from treetrial.panels.censoring import estimated_demand
from treetrial.panels.grid import Panel
from treetrial.panels.lags import EVER, Past
from treetrial.study import FeatureSettings
from treetrial.tables.checks import Checks
from treetrial.tables.features import free_columns

CROSTON_ALPHA = 0.1
FEW_VALUES = 6
KNOWN_NAMES = {
    "change": "less_usual",
    "ratio": "over_usual",
    "lag": "less_last_season",
    "recent": "less_recent",
}
type Recipe = tuple[str, Callable[[], Any]]


def demand_grids(panel: Panel, study: FeatureSettings) -> tuple[Floats, Floats]:
    """The demand that models learn from, and that which they are judged on."""
    sales = panel.grid(panel.table[study.target].to_numpy())
    if not study.stockouts or study.stockouts.method == "keep":
        return sales, sales
    out = panel.grid(panel.table[study.stockouts.column].to_numpy())
    estimated = estimated_demand(panel, sales, out, study.known, study.stockouts.full)
    return estimated if study.stockouts.method == "estimate" else np.where(
        out > 0, np.nan, sales
    ), estimated


class Outlook:
    def __init__(
        self,
        panel: Panel,
        demand: Floats,
        rows: pd.DataFrame,
        places: tuple[Ints, Ints, Ints],
        study: FeatureSettings,
    ) -> None:
        """`places` are the rows' series, periods and origins."""
        self.panel, self.rows, self.study, self.step = panel, rows, study, panel.clock.step
        self.series, self.period, self.origin = places
        self.past = Past(demand, *places)

    def features(self, wanted: Callable[[str], bool], checks: Checks) -> list[pd.Series]:
        dated = self.rows[self.study.time].dtype.kind == "M"
        if (self.study.history.calendar or self.study.holidays) and not dated:
            raise checks.error(f"a calendar needs dates, but {self.study.time!r} holds numbers")
        given = [self.rows[name] for name in self.study.series + self.study.known if wanted(name)]
        recipes = dict([*self._calendar(), *self._own_past(), *self._other_columns()])
        made = (
            pd.Series(make(), self.rows.index, name=name, copy=False)
            for name, make in recipes.items()
            if wanted(name)
        )
        return given + [each.astype(float) if each.dtype.kind in "iub" else each for each in made]

    @cached_property
    def _times(self) -> tuple[Ints, pd.DatetimeIndex]:
        return pd.factorize(self.rows[self.study.time], use_na_sentinel=False)

    def _part(self, part: str) -> Floats:
        which, times = self._times
        return np.asarray(PARTS[part](times), float)[which]

    @cached_property
    def holidays(self) -> list[Floats]:
        which, times = self._times
        return [days[which] for days in days_around_holidays(times, str(self.study.holidays))]

    def _calendar(self) -> Iterator[Recipe]:
        chosen, time = self.study.history, self.study.time
        usual = self.step.calendar + self.step.yearly * chosen.automatic
        for part in usual if chosen.calendar is None else chosen.calendar:
            yield f"{time}_{part}", partial(self._part, part)
        if self.study.holidays:
            yield f"{time}_days_to_holiday", lambda: self.holidays[0]
            yield f"{time}_days_since_holiday", lambda: self.holidays[1]

    @cached_property
    def size(self) -> Floats:
        """A series' recent magnitude. Older periods keep it above zero when sales pause."""
        sizes, long = self.past.of(np.abs(self.past.grid)), self.step.long
        ever, older = sizes.mean(EVER), sizes.mean(4 * long)
        month = _or(sizes.mean(long), older)
        recent = 0.5 * _or(sizes.mean(self.step.short), month) + 0.4 * month + 0.1 * older
        return _or(np.maximum(recent, 0.02 * ever), ever)

    @cached_property
    def frame(self) -> tuple[Floats, Floats]:
        """The shift and scale that make series, and a growing series' years, comparable."""
        history = np.where(self.past.age() > 0, 1.0, np.nan)
        match self.study.history.scaling:
            case "ratio":
                return 0 * history, self.size
            case "difference":
                return _or(self.past.mean(self.step.long), self.past.last()), history
        return 0 * history, history

    def _relative(self, make: Callable[..., Floats], *given: Any, shifted: bool = True) -> Floats:
        if self.study.history.scaling == "none":
            return make(*given)
        shift, scale = self.frame
        return (make(*given) - shift * shifted) / np.where(scale > 0, scale, np.nan)

    def _own_past(self) -> Iterator[Recipe]:
        chosen, step, past, y = self.study.history, self.step, self.past, self.study.target
        extra, spans = chosen.automatic, [step.short, step.long]
        for lag in _given(chosen.lags, step.lags):
            yield f"{y}_lag_{lag}", partial(self._relative, past.lag, lag)
        for span in _given(
            chosen.means,
            sorted({*spans, *[2, 4, 2 * step.short, 4 * step.long, 13 * step.long] * extra}),
        ):
            yield f"{y}_mean_{span}", partial(self._relative, past.mean, span, not extra)
        for span in _given(chosen.spreads, spans * extra):
            yield (
                f"{y}_spread_{span}",
                partial(self._relative, past.spread, span, not extra, shifted=False),
            )
        for span in _given(chosen.zeros, spans * extra):
            yield f"{y}_zeros_{span}", partial(self._share_of_zeros, span)
        for name in _given(chosen.forecasts, ["croston"] * extra):
            yield f"{y}_{name}", partial(self._relative, self._statistical, name)
        if (self.study.horizon or 1) > 1:
            yield f"{self.study.time}_lead", lambda: self.period - self.origin
        for span in (1, step.short, 2 * step.short) if chosen.pooled else ():
            yield f"{y}_pooled_{span}", partial(self._pooled, span)
        if extra:
            for cycle, count in step.cycles:
                yield (
                    f"{y}_lag_{cycle}_mean_{count}",
                    partial(self._relative, past.cycle_mean, cycle, count),
                )
            yield f"{y}_size", lambda: self.size
            yield f"{y}_age", lambda: np.minimum(past.age(), step.long)
            yield f"{y}_since_nonzero", lambda: self._nonzero.since()

    def _share_of_zeros(self, span: int) -> Floats:
        return self.past.of(np.where(self.past.seen, self.past.grid == 0, np.nan)).mean(span)

    def _pooled(self, span: int) -> Floats:
        """How all the series together have lately stood against their level."""
        means = pd.DataFrame(self.past.grid).mean().to_numpy()
        together = Past(means[None], 0 * self.series, self.period, self.origin)
        return ratio(together.mean(span), together.mean(self.step.long))

    @cached_property
    def _nonzero(self) -> Past:
        return self.past.of(np.where(self.past.grid == 0, np.nan, self.past.grid))

    def _statistical(self, name: str) -> Floats:
        return (
            self.rows[self.study.current].to_numpy() if name == "current" else self.baselines[name]
        )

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
            "croston": chance * self._nonzero.smoothed(CROSTON_ALPHA),
        }
        return {name: _or(values, naive["last_value"]) for name, values in naive.items()}

    def _column(self, name: str) -> Past:
        return self.past.of(self.panel.grid(self.panel.table[name].to_numpy(float)))

    def _other_columns(self) -> Iterator[Recipe]:
        study, table = self.study, self.panel.table
        for name in free_columns(list(table), study):
            yield f"{name}_last", partial(self._last_seen, name)
        if study.stockouts:
            yield f"{study.target}_stockouts", lambda: self.stockout_share
        for name in study.known if study.history.automatic else ():
            yield (
                f"{study.target}_with_same_{name}",
                partial(self._relative, self._like_for_like, name),
            )
            if table[name].dtype == float:
                for kind in KNOWN_NAMES:
                    yield f"{name}_{KNOWN_NAMES[kind]}", partial(self._known_before, name, kind)

    @cached_property
    def stockout_share(self) -> Floats:
        assert self.study.stockouts
        out = self.panel.table[self.study.stockouts.column].to_numpy() > 0
        return self.past.of(self.panel.grid(out)).mean(self.step.long)

    def _last_seen(self, name: str) -> Any:
        column = self.panel.table[name]
        positions = self.panel.grid(np.where(column.notna(), np.arange(len(column)), np.nan))
        return column.array.take(
            _or(self.past.of(positions).last(), -1).astype(int), allow_fill=True
        )

    def _known_before(self, name: str, kind: str) -> Floats:
        before, planned = self._column(name), self.rows[name].to_numpy()
        if kind in ("lag", "recent"):
            return planned - (
                before.lag(self.step.season) if kind == "lag" else before.mean(self.step.short)
            )
        usual = before.mean(self.step.long)
        return (
            planned - usual
            if kind == "change"
            else planned / np.where((usual > 0) & (planned > 0), usual, np.nan)
        )

    def _like_for_like(self, name: str) -> Floats:
        """The recent mean of the periods when a known column was as it will be: on promotion, say."""
        column = self.panel.table[name]
        planned = self.rows[name]
        means = np.full(len(self.rows), np.nan)
        counts = column.value_counts()
        for value in counts.index[:FEW_VALUES][counts[:FEW_VALUES] > 0.01 * len(column)]:
            alike = np.where(self.panel.grid(column == value) == 1, self.past.grid, np.nan)
            means = np.where(planned == value, self.past.of(alike).mean(2 * self.step.long), means)
        return means

    def references(self) -> pd.DataFrame:
        """What models and tables need of each row besides its features."""
        past, (shift, scale) = self.past, self.frame
        ever_negative = past.of(np.where(past.grid < 0, 1.0, np.nan)).age() > 0
        links = {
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
            links["stockouts"] = self.stockout_share
        return pd.DataFrame(links | self.baselines, self.rows.index, copy=False)


def _given[T](chosen: list[T] | None, usual: list[Any]) -> list[T]:
    return usual if chosen is None else chosen


def _or(values: Floats, fallback: Floats | float) -> Floats:
    return np.where(np.isnan(values), fallback, values)
