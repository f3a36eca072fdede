"""When a series sells nothing: while it is closed or not on sale, and once it is discontinued."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, Ints
from treetrial.config.study import FeatureSettings
from treetrial.data.panels.grid import Panel
from treetrial.data.panels.periods import Step
from treetrial.features.forecast.windows import Windows

MOST_LEVELS = 100
FEWEST_MISSED, FEWEST_SPELLS = 4, 3  # expected sales, and separate closures, to be sure of a value
STRAY_SALES, STRAY_RETURNS = 0.001, 0.05  # of the sales that were expected
BY_CHANCE = 1e-4  # A series that is still on sale stays silent so long at most this often.
PRICE = re.compile("price|preis|prix|precio|prezzo|pre[cç]o|prijs")
NOT_ITS_OWN = re.compile(
    r"\b(compet\w*|rivals?|cut|discount|off|reduction|drop|saving|oil|gas|fuel)\b"
)


def is_price(name: str) -> bool:
    """Whether a column's name says that it is the price of what is sold."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
    return bool(PRICE.search(words)) and not NOT_ITS_OWN.search(words)


class Closures(NamedTuple):
    cells: Flags  # for each of the panel's rows, as known in its own period
    rows: Flags  # for each row to forecast, as known at its origin
    values: dict[str, list[str]]  # those that mean closed in the end, by column


def closures(
    panel: Panel, rows: pd.DataFrame, places: tuple[Ints, Ints, Ints], study: FeatureSettings
) -> Closures:
    """A value of a known column means closed if it has never come with a sale, though sales were due."""
    table, cell = panel.table, (panel.series, panel.period)
    found = Closures(np.zeros(len(table), bool), np.zeros(len(rows), bool), {})
    sales = table[study.target]
    if not study.known or not (zero := (sales == 0).to_numpy()).any():
        return found
    sold = panel.grid((sales > 0).where(sales.notna()).to_numpy(float))
    due = Windows(sold, *cell, panel.period - 1).mean(panel.frequency.step.long) + 0 * sold[cell]
    waiting = ~np.maximum.accumulate(sold == 1, axis=1)
    origin = places[2].clip(0, sold.shape[1] - 1)
    for name in study.known:
        if table[name].dtype == float and is_price(name):
            # An item with no price and no sale is not on sale, and stays so until it has a price.
            unlisted = table[name].isna().to_numpy() & zero
            found.cells[unlisted] = True
            latest = Windows(panel.grid(unlisted), *places).last()
            found.rows[rows[name].isna().to_numpy() & (latest == 1)] = True
        elif (states := _states(table[name])).any():
            shut, unsold = _shut(panel, table[name], states, sales.to_numpy(), np.nan_to_num(due))
            # Before its launch a series has no sales to miss, so there the lack of any must do.
            own = states, panel.period
            planned = _states(rows[name]).clip(max=len(shut) - 1), origin
            found.cells[shut[own] | (unsold[own] & waiting[cell] & zero)] = True
            found.rows[shut[planned] | (unsold[planned] & waiting[places[0], origin])] = True
            if values := table[name][shut[states, -1]].unique().tolist():
                found.values[name] = [
                    each if isinstance(each, str) else f"{each:g}" for each in values
                ]
    return found


def _states(column: pd.Series) -> Ints:
    """A number for each label, and for each side of a flag. All else, a blank too, is 0."""
    if column.dtype == "category":
        codes = column.cat.codes.to_numpy(int) + 1
        return np.where(codes <= MOST_LEVELS, codes, 0)
    return np.select([column == 0, column == 1], [1, 2])


def _shut(
    panel: Panel, column: pd.Series, states: Ints, sales: Floats, due: Floats
) -> tuple[Flags, Flags]:
    """By state and period: whether it is known to mean closed, and whether it has yet to bring a sale."""
    shape = states.max() + 2, panel.period.max() + 1
    cells = np.ravel_multi_index((states, panel.period), shape)

    def in_period(values: Floats) -> Floats:
        return np.bincount(cells, values, np.prod(shape)).reshape(shape)

    expected, made, returned, zeros = (
        in_period(each).cumsum(axis=1) for each in (due, sales > 0, sales < 0, sales == 0)
    )
    begins = panel.grid(states)[panel.series, panel.period - 1] != states
    spells = (in_period(begins * due) > 0).cumsum(axis=1)
    shut = (made <= STRAY_SALES * expected) & (returned <= STRAY_RETURNS * expected)
    shut &= (expected >= FEWEST_MISSED) & (spells >= FEWEST_SPELLS)
    # A temperature may be 0 or 1 too, but it is no flag.
    others = in_period(column.notna() & (states == 0) & (column.dtype == float))[0].cumsum()
    possible = (np.arange(shape[0]) > 0)[:, None] & (others == 0)
    return shut & possible, (made + returned == 0) & (zeros > 0) & possible


def discontinued(past: Windows, sales: Windows, lead: Ints, step: Step) -> Flags:
    """Long without a sale, for a series that sold so often. `sales` holds the periods with one."""
    silence = np.nan_to_num(sales.since()).astype(int)
    before = past.earlier(silence)
    # Periods that are unknown, or closed, say nothing.
    zeros, rate = past.count() - before.count(), 1 - before.share_of_zeros(4 * step.long)
    is_long = (silence - past.since() >= step.dormant) & ((1 - 0.95 * rate) ** zeros < BY_CHANCE)
    if not is_long.any():
        return is_long

    def between(early: Ints | int, late: Ints | int) -> Floats:
        return sales.earlier(late).count() - sales.earlier(early).count()

    # An item of one season sold at the row's time last year, after a pause much like this one.
    near = np.maximum(step.year - lead - step.short, 0)
    in_season = between(near + 2 * step.short + 1, near) > 0
    paused = between(step.year + silence, step.year) < 0.5 * rate * silence
    return is_long & ~(in_season & paused)
