"""When a series sells nothing: while it is closed, and once it is discontinued."""

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, Ints
from treetrial.data.panels.grid import Panel
from treetrial.data.panels.periods import Step
from treetrial.features.forecast.windows import Windows

MOST_LEVELS = 100
FEWEST_MISSED = 4  # sales that were to be expected, before a value is taken to mean closed
STRAY_SALES = 0.001  # of those expected
BY_CHANCE = 1e-4  # A series that is still on sale stays silent so long at most this often.


def closures(
    panel: Panel, demand: Floats, rows: pd.DataFrame, origin: Ints, known: list[str]
) -> tuple[Flags, Flags]:
    """Which of the panel's rows are closed, as known in their own period; and which of these rows.

    A value of a known column means closed if it has never come with a sale, though sales were due.
    """
    closed, closed_rows = np.zeros(len(panel.table), bool), np.zeros(len(rows), bool)
    if not known or not (demand == 0).any():
        return closed, closed_rows
    sales, periods = np.where(np.isnan(demand), np.nan, demand != 0), demand.shape[1]
    before = Windows(sales, panel.series, panel.period, panel.period - 1)
    sold = sales[panel.series, panel.period]
    expected = np.nan_to_num(before.mean(panel.frequency.step.long) + 0 * sold)
    for name in known:
        cells = _states(panel.table[name]) * periods + panel.period
        due, made = (
            np.bincount(cells, each, (MOST_LEVELS + 1) * periods)
            .reshape(-1, periods)
            .cumsum(axis=1)
            for each in (expected, sold == 1)
        )
        shut = (due >= FEWEST_MISSED) & (made <= STRAY_SALES * due)
        shut[0] = False
        closed |= shut.ravel()[cells]
        closed_rows |= shut[_states(rows[name]), origin.clip(0, periods - 1)]
    return closed, closed_rows


def _states(column: pd.Series) -> Ints:
    """A number for each label, and for each side of a flag. All else, a blank too, is 0."""
    if column.dtype == "category":
        codes = column.cat.codes.to_numpy(int) + 1
        return np.where(codes <= MOST_LEVELS, codes, 0)
    return np.select([column == 0, column == 1], [1, 2])


def discontinued(past: Windows, step: Step) -> Flags:
    """Long without a sale, for a series that sold so often, and at a time when it sold a year ago."""
    sales = past.of(np.where(past.seen, past.grid != 0, np.nan))
    silence = np.nan_to_num(past.of(np.where(past.grid == 0, np.nan, past.grid)).since())
    silence = (silence - np.nan_to_num(past.since())).astype(int)
    rate = sales.earlier(silence).mean(4 * step.long)
    is_long = (silence >= step.dormant) & ((1 - 0.95 * rate) ** silence < BY_CHANCE)
    if not is_long.any():
        return is_long
    # An item that sells in one season alone paused last year too, and had sold before that.
    then = sales.earlier(step.year)
    return is_long & ~((then.mean(step.dormant) == 0) & (then.mean(step.year) > 0))
