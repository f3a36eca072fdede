"""A panel's rows, placed on a grid of series by period."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks
from treetrial.data.formats.labels import label_key
from treetrial.data.panels.periods import Frequency

MOST_CELLS = 50_000_000
LONGEST_SILENCE = 5  # times the span of all the other rows


@dataclass(frozen=True)
class Panel:
    """Period 0 is before every row, and the last series has no rows: they stand for all others."""

    table: pd.DataFrame
    series: Ints
    period: Ints
    ids: Ints  # a number for each series that depends on its keys alone
    frequency: Frequency
    offset: int

    @classmethod
    def of(cls, table: pd.DataFrame, study: TableSettings, checks: Checks) -> Self:
        times = table[study.time]
        series, ids = number_series(table, study.series, checks)
        frequency = Frequency.of(times, checks)
        period = frequency.periods(times, checks)
        period -= (offset := int(period.min()) - 1)
        require_room(times, period, len(ids), checks)
        return cls(table, series, period, ids, frequency, offset)

    def grid(self, values: Floats) -> Floats:
        cells = np.full((len(self.ids) + 1, self.period.max() + 1), np.nan)
        cells[self.series, self.period] = values
        return cells

    def place(self, rows: pd.DataFrame, study: TableSettings, checks: Checks) -> tuple[Ints, Ints]:
        """The series and period of other rows."""
        own, ids = number_series(rows, study.series, checks)
        series = pd.Index(self.ids).get_indexer(ids)[own] % (len(self.ids) + 1)
        return series, self.frequency.periods(rows[study.time], checks) - self.offset


def number_series(table: pd.DataFrame, keys: list[str], checks: Checks) -> tuple[Ints, Ints]:
    """Each row's series, numbered from 0, and each series' id."""
    series, ids = np.zeros(len(table), np.int64), np.zeros(1, np.uint64)
    for key in keys:
        column = table[key]
        if column.hasnans:
            checks.refuse(column[column.isna()], "names no series")
        names = pd.Series(["", *column.cat.categories])
        # Retyping a key leaves its id as it is, unless another key differs from it only in that way.
        names = names.where((folded := names.map(label_key)).duplicated(keep=False), folded)
        levels = pd.util.hash_array(names.to_numpy(object))
        series, pairs = pd.factorize(series * len(levels) + column.cat.codes.to_numpy() + 1)
        ids = pd.util.hash_array(ids[pairs // len(levels)]) + levels[pairs % len(levels)]
    return series, ids.view(np.int64)


def require_room(times: pd.Series, period: Ints, series: int, checks: Checks) -> None:
    """Refuse a mistyped year, or too large a grid, before anything is filled in."""
    used = np.sort(pd.unique(period))
    silences, span = np.diff(used, append=used[-1]), used[-1] - used[0] + 1
    if silences.max() > LONGEST_SILENCE * max(span - silences.max(), 100):
        early = period <= used[silences.argmax()]
        checks.ask(
            times[early if early.mean() < 0.5 else ~early],
            f"is {silences.max():,} periods from the other rows. Correct it, or remove the row",
        )
    if series * span > MOST_CELLS:
        raise checks.error(
            f"{series:,} series over {span:,} periods make {series * span:,} cells; the limit is "
            f"{MOST_CELLS:,}. Use a longer 'period', or fewer series"
        )
