"""Whether a table is a panel or an order log, and what its series and periods are."""

from itertools import combinations
from math import prod

import numpy as np
import pandas as pd

from treetrial.data.checks import LenientChecks
from treetrial.data.identifiers import named_like_an_entity
from treetrial.data.panels.periods import DAY, Frequency
from treetrial.data.panels.summing import period_starts
from treetrial.tasks.drafting.draft import Draft
from treetrial.tasks.drafting.names import GROUP, ITEM, PLACE, PLANNED, QUANTITY, says, setting_of

MOST_CANDIDATES, MOST_KEYS = 8, 3
FEWEST_ROWS = 4  # in the usual series of a panel
FEWEST_PERIODS = 36  # that a log is summed to, if it can be


def series_keys(table: pd.DataFrame, time: str) -> list[str] | None:
    """The fewest columns that leave one row for each time, and fill most of each series' span."""
    complete = table.drop(columns=time).dropna(axis="columns")
    counts = complete[
        [name for name, cells in complete.items() if _could_be_a_key(cells)]
    ].nunique()
    # A code says more than a description that goes with it.
    ranked = sorted(counts.index, key=lambda name: (not _named_like_a_key(name), -counts[name]))
    rank = table[time].rank(method="dense")
    for size in range(MOST_KEYS + 1):
        for keys in map(list, combinations(ranked[:MOST_CANDIDATES], size)):
            if (
                prod(counts[keys]) * rank.max() >= len(table)
                and not table.duplicated([*keys, time]).any()
            ):
                spans = rank.groupby([table[key] for key in keys] or 0 * rank).agg(
                    ["min", "max", "size"]
                )
                full = len(table) > (spans["max"] - spans["min"] + 1).sum() / 2
                if full and spans["size"].median() >= FEWEST_ROWS:
                    return [name for name in table if name in keys]
    return None


def _named_like_a_key(name: str) -> bool:
    named = named_like_an_entity(name) or says(name, f"{ITEM}|{PLACE}|{GROUP}")
    return named and not says(name, "name|description|desc|title")


def _could_be_a_key(cells: pd.Series) -> bool:
    name = str(cells.name)
    if says(name, PLANNED) or setting_of(name):
        return False
    whole = cells.dtype == float and not (cells % 1).any()
    return cells.dtype == "category" or (whole and _named_like_a_key(name))


def wide_keys(attributes: pd.DataFrame) -> list[str]:
    """The fewest of a wide sheet's columns that tell its rows apart, codes before descriptions."""
    names = [name for name in attributes.dropna(axis="columns") if not setting_of(name)]
    ranked = sorted(names, key=lambda name: not _named_like_a_key(name))[:MOST_CANDIDATES]
    words = [
        name
        for name in ranked
        if _named_like_a_key(name)
        or name == names[0]
        or attributes[name].astype("str").str.contains(r"[^\W\d]").any()
    ]
    for size in range(1, MOST_KEYS + 1):
        for keys in combinations(words, size):
            if not attributes.duplicated(list(keys)).any():
                return [name for name in attributes if name in keys]
    # The run will then name the rows that repeat.
    return words[:MOST_KEYS] or list(attributes)[:1]


def log_keys(table: pd.DataFrame, target: str, asked_for: bool) -> list[str] | None:
    """A log of amounts sold is forecast for each item, and for each place that stocks it."""
    complete = table.drop(columns=target).dropna(axis="columns")
    names = [name for name, cells in complete.items() if _could_be_a_key(cells)]
    names.sort(key=lambda name: (not _named_like_a_key(name), -table[name].nunique()))
    found = [next((name for name in names if says(name, kind)), None) for kind in (ITEM, PLACE)]
    keys = [name for name in table if name in found]
    return keys if asked_for or (keys and says(target, QUANTITY)) else None


def is_regular(times: pd.Series) -> bool:
    """Whether the times lie on a step, as those of a log do not."""
    if times.nunique() < 2:
        return False
    frequency = Frequency.of(times, checks := LenientChecks(""))
    periods = frequency.periods(times.drop_duplicates(), checks)
    return not checks.unusable and len(periods) > np.ptp(periods) / 4


def draft_period(table: pd.DataFrame, time: str, series: list[str], draft: Draft) -> None:
    """The shortest period in which the usual series sells more often than not."""
    times, keys = table[time], [table[key] for key in series] or np.zeros(len(table))
    span, closest = times.max() - times.min(), times.drop_duplicates().sort_values().diff().min()
    lengths = {"day": DAY, "week": 7 * DAY, "month": 28 * DAY}
    periods = [name for name, each in lengths.items() if closest <= each] or ["month"]
    periods = [name for name in periods if span >= FEWEST_PERIODS * lengths[name]] or periods[:1]
    for period in periods:
        starts = period_starts(times, period.replace("week", "monday")).groupby(keys)
        lives = (times.max() - starts.min().dt.tz_localize(times.dt.tz)) / lengths[period]
        if (starts.nunique() / lives.clip(lower=1)).median() >= 0.5:
            break
    draft.guess(
        "period", period, "the rows are a log, and are summed to this; a period with none is zero"
    )


def draft_gaps(
    table: pd.DataFrame, target: str, time: str, series: list[str], draft: Draft
) -> None:
    """An export leaves out the periods with no sale. Then zeros are rare, and small series have gaps."""
    rows = table.assign(**{time: table[time].rank(method="dense")}).groupby(series)
    gaps = rows[time].max() - rows[time].min() + 1 - rows.size()
    sizes, zeros = rows[target].mean(), (table[target] == 0).sum()
    small = gaps[sizes <= sizes.median()].sum() > 0.7 * gaps.sum()
    if gaps.sum() > 10 * zeros and gaps.sum() > 0.01 * len(table) and small:
        draft.guess(
            "absent", "zero", "a period with no value had no sales; delete this if it is unknown"
        )
    elif gaps.sum():
        draft.remarks.append("absent: zero  # if a period with no value had no sales")
