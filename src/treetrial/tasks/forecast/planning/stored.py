"""What the saved history and the lookup tables say of the periods ahead."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from treetrial.config.study import OVERRIDE, StudySettings
from treetrial.data.checks import CELLS_IN_A_ROW, Checks
from treetrial.data.formats.cells import as_text
from treetrial.data.formats.labels import label_key, on_shared_levels
from treetrial.data.joins import matches, with_unique_keys
from treetrial.data.panels.grid import Panel
from treetrial.data.panels.summing import period_of
from treetrial.features.pipeline import AS_GIVEN, FeaturePipeline
from treetrial.tasks.decision import Request
from treetrial.tasks.forecast.history import periods_ahead
from treetrial.tasks.forecast.planning.sources import Source


@dataclass
class Stored:
    asked: Request
    history: pd.DataFrame
    pipeline: FeaturePipeline
    study: StudySettings
    checks: Checks

    @property
    def keys(self) -> list[str]:
        return [*self.study.series, str(self.study.time)]

    @property
    def known(self) -> list[str]:
        return self.study.known + self.study.forecasts_as_features

    @cached_property
    def attributes(self) -> list[str]:
        """Labels, which a launch borrows by, and the keys of lookup tables."""
        keys = [name for each in self.pipeline.lookups for name in each.by]
        names = dict.fromkeys([*self.history.select_dtypes("category"), *keys])
        return [name for name in names if name not in self.keys + self.known]

    @cached_property
    def settings(self) -> list[str]:
        """The columns of the orders, if those are asked for, and of overrides."""
        columns = self.study.orders.columns if self.study.orders and self.asked.orders else {}
        overrides = self.study.takes_overrides and OVERRIDE not in self.attributes
        return [*dict.fromkeys(columns.values()), *[OVERRIDE] * overrides]

    @property
    def by_series(self) -> list[str]:
        return [name for name in self.settings if name not in (OVERRIDE, *self.known)]

    @property
    def _stock(self) -> list[str]:
        own = self.study.orders.columns if self.study.orders else {}
        return [name for key, name in own.items() if key in ("on_hand", "on_order")]

    def names_series(self, source: Source) -> bool:
        return all(name in source.table for name in self.study.series)

    @cached_property
    def panel(self) -> Panel:
        return Panel.of(self.history, self.study, self.checks)

    @cached_property
    def times(self) -> pd.Index:
        return periods_ahead(self.panel, self.study)

    @cached_property
    def latest(self) -> pd.DataFrame:
        """Each series' last row."""
        sales, series = self._sales, self.study.series
        return sales.drop_duplicates(series, keep="last") if series else sales[-1:]

    @cached_property
    def _sales(self) -> pd.DataFrame:
        """The rows with a target, less those that were filled in."""
        return self.history[self.history[self.study.target].notna() & (self.history.index > 0)]

    def is_new(self, rows: pd.DataFrame) -> np.ndarray:
        return matches(rows, self.latest, self.study.series, self.pipeline.formats) < 0

    def every_period(self, listed: list[pd.DataFrame]) -> pd.DataFrame:
        """The next horizon, for each series that is live or that one of these tables lists."""
        keys, time, times = self.study.series, self.study.time, self.times
        series = self._live()[keys]
        if keys:
            series = pd.concat(on_shared_levels(series, *(each[keys] for each in listed)))
            series = series.drop_duplicates().sort_values(keys, key=_natural_order)
        rows = series.iloc[np.repeat(np.arange(len(series)), len(times))]
        rows = rows.set_axis(range(2, len(rows) + 2))
        rows[time] = times[np.tile(np.arange(len(times)), len(series))]
        if times.dtype.kind != "M":
            rows[AS_GIVEN.format(time)] = as_text(rows[time])
        elif getattr(self.pipeline.formats[str(time)], "offsets", None) == "needed":
            rows[AS_GIVEN.format(time)] = rows[time].dt.tz_localize("UTC")
        return rows

    def _live(self) -> pd.DataFrame:
        step, period = self.panel.frequency.step, pd.Series(self.panel.period, self.history.index)
        # Where absent periods are zeros, an item of one season has no row for most of a year.
        span = max(step.long, step.year) if (self.history.index < 0).any() else step.long
        last = period[self.latest.index]
        if ended := (last <= last.max() - span).sum():
            message = f"{ended:,} series have no row in the last {span} periods, and were left out"
            self.checks.note("ended", "", message)
        return self.latest[last > last.max() - span]

    @cached_property
    def sources(self) -> list[Source]:
        """The data's own future rows, each series' last values, and today's lookup tables."""
        study, history, lookups = self.study, self.history, self.pipeline.lookups
        brought = [name for each in lookups for name in each.columns]
        by_time = [name for each in lookups if each.by_period for name in each.columns]
        checks, last = Checks(str(self.asked.history or study.data)), self._last_values()

        def source(table: pd.DataFrame, by: list[str], without: list[str]) -> Source:
            # Rows from two files have lost their numbers.
            numbers = (
                table.index // (CELLS_IN_A_ROW if study.wide else 1) * (not self.asked.history)
            )
            table = table.drop(
                columns=[name for name in without if name in table and name not in by]
            )
            return Source(table.set_axis(numbers), by, checks)

        return [
            source(history[history[study.target].isna()], self.keys, brought),
            *self._newer_sheet(),
            source(last, study.series, brought),
            *(each for at in range(len(lookups)) for each in self._lookup(at)),
            # An item that has left its lookup table keeps its labels.
            source(last, study.series, by_time + self.settings),
        ]

    def _newer_sheet(self) -> Iterator[Source]:
        """A row of a wide sheet has its stock, even if it has no sales to put in the history."""
        study, path = self.study, self.asked.history
        if study.wide and path:
            checks, optional = Checks(str(path)), [*self.by_series, str(study.time)]
            [table] = self.pipeline.read_alone(path, study.series, optional, study, checks)
            if study.time not in table and study.series:
                yield Source(table.drop_duplicates(study.series, keep="last"), study.series, checks)

    def _last_values(self) -> pd.DataFrame:
        """Stock counts only as it stood at the end. A plan or an override is never carried forward."""
        study, latest = self.study, self.latest
        groups = self._sales.groupby(study.series or np.zeros(len(self._sales)))
        current = latest[study.time] == latest[study.time].max()
        current |= study.wide and not self.asked.history
        values = latest[study.series]
        for name in latest.columns.intersection(self.attributes + self.settings):
            if name in self._stock:
                values[name] = latest[name].where(current)
            elif name not in (OVERRIDE, *self.known):
                values[name] = groups[name].transform("last")
        return values

    def _lookup(self, at: int) -> Iterator[Source]:
        study, history, lookup = self.study, self.history, self.pipeline.lookups[at]
        period = period_of(history[study.time], study, self.checks) if lookup.by_period else None
        table, own = self.pipeline.lookup_table(at, study, period)
        table = with_unique_keys(table, lookup.by, lookup.formats, own)
        own.notes = [note for note in own.notes if note["check"] != "no_value"]
        self.checks.take_notes(own)
        # Where the data has a known column too, the lookup table gives its future.
        for name, same in lookup.copies_of(self.known).items():
            if history[same].dtype.kind == table[name].dtype.kind:
                table[same] = table[name]
        sparse = study.time in lookup.by and self.is_ahead(table).any()
        if study.time in lookup.by and table.columns.isin(self.by_series).any():
            yield from self._latest_settings(table, lookup.by, own)
        yield Source(table, lookup.by, own, bool(sparse))

    def _latest_settings(
        self, table: pd.DataFrame, by: list[str], checks: Checks
    ) -> Iterator[Source]:
        """A dated setting holds until the next. A count of stock holds only from the last period."""
        time, keys = self.study.time, [name for name in by if name != self.study.time]
        table = table[table[time].to_numpy() <= self.times.to_numpy()[0]].sort_values(time)
        recent = table[time].to_numpy() >= self.latest[time].to_numpy().max()
        for name in table.columns.intersection(self.by_series):
            rows = table.loc[
                table[name].notna() & (recent | (name not in self._stock)), [*keys, name]
            ]
            yield Source(
                rows.drop_duplicates(keys, keep="last") if keys else rows[-1:], keys, checks
            )

    def is_ahead(self, rows: pd.DataFrame) -> np.ndarray:
        return rows[self.study.time].to_numpy() >= self.times.to_numpy()[0]


def _natural_order(codes: pd.Series) -> pd.Series:
    """Store 2 comes before store 10."""

    def padded(code: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), label_key(code))

    return codes.astype("str").map({each: padded(each) for each in codes.cat.categories})
