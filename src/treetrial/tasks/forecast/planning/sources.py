"""The files that say what is planned for a series: prices, promotions, stock and lead times."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Ints
from treetrial.data.checks import Checks
from treetrial.data.formats.inference import Format
from treetrial.data.formats.labels import on_shared_levels
from treetrial.data.joins import key_of, matches
from treetrial.errors import InputError


@dataclass(frozen=True)
class Source:
    table: pd.DataFrame  # indexed by its rows in the file, or by 0 where they are not known
    by: list[str] | None  # None if its rows are the very ones to forecast
    checks: Checks
    # Whether a row that it lacks is blank, as a day that is not in a list of events has none.
    sparse: bool = False


@dataclass
class Filling:
    """Rows whose cells each come from the first source that gives them."""

    rows: pd.DataFrame
    formats: Mapping[str, Format]
    series: list[str]
    may_be_blank: Collection[str]  # the columns in which a blank is a value, such as no event
    by_series: Collection[str]  # and those that have one value for a series, such as its stock
    given: dict[str, Flags] = field(default_factory=dict)
    matched: list[tuple[Source, Ints]] = field(default_factory=list)

    def from_all(self, sources: Sequence[Source], names: list[str]) -> Self:
        self.rows = self.rows.copy(deep=False)
        for source in sources:
            own = [name for name in names if name in source.table and name not in (source.by or ())]
            if own and set(source.by or ()) <= set(self.rows):
                at = np.arange(len(self.rows))
                if source.by is not None:
                    at = matches(self.rows, source.table, source.by, self.formats)
                self.matched.append((source, at))
                for name in own:
                    self._take(source, at, name)
        return self

    def _take(self, source: Source, at: Ints, name: str) -> None:
        values = pd.Series(
            source.table[name].array.take(at, allow_fill=True), self.rows.index, name=name
        )
        if name in self.by_series:
            values = values.groupby(self._series).transform("first")
        gives = values.notna().to_numpy()
        if name in self.may_be_blank:
            gives = (at >= 0) | source.sparse
        # An unreadable cell makes its row fall back, and nothing takes its place.
        gives = gives | np.isin(at, np.flatnonzero(~source.checks.not_refused(source.table[name])))
        if name in self.given:
            before, now = on_shared_levels(self.rows[[name]], values.to_frame())
            values = before[name].where(self.given[name], now[name])
        self.rows[name], self.given[name] = values, self.has(name) | gives

    @cached_property
    def _series(self) -> Ints:
        groups = self.rows.groupby(self.series or np.zeros(len(self.rows)), dropna=False)
        return groups.ngroup().to_numpy()

    def has(self, name: str) -> Flags:
        return self.given.get(name, np.zeros(len(self.rows), bool))

    def error(self, name: str, at: int, problem: str) -> InputError:
        """It names the file that gives this row's cell, or else the one that should."""
        having = [(each, rows[at]) for each, rows in self.matched if name in each.table]
        having.sort(key=lambda each: (each[1] < 0, bool(each[0].table[name].isna().iloc[each[1]])))
        (source, position), series = having[0], key_of(self.rows, at, self.series) or "the series"
        if position < 0:
            lacks = f"has no row for {key_of(self.rows, at, source.by or self.series)}"
            return source.checks.error(f"column {name!r} {lacks}. Add one")
        value, row = source.table[name].iloc[position], source.table.index[position]
        cell = "a blank or unreadable cell" if pd.isna(value) else f"{value:g}"
        return source.checks.error(
            f"column {name!r}{f', row {row}' * bool(row)}, for {series}: {cell} {problem}"
        )
