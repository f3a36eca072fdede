"""A table's task, and its id, time and codes."""

import re

import pandas as pd

from treetrial.data.checks import Checks
from treetrial.data.formats.cells import NO_VALUE
from treetrial.data.formats.date_numbers import LAYOUTS, find_layout
from treetrial.data.formats.labels import label_key
from treetrial.data.identifiers import is_identifier, named_like_an_id
from treetrial.features.derived.text import text_columns
from treetrial.tasks.drafting.names import QUANTITY, says

MOST_NUMBERED_CLASSES = 10
AMOUNT = r"\W*\d[\d.,' ]*(?:e[+-]?\d+)?\W*\w{0,8}"
TIME_NAME = re.compile(r"time|timestamp|date|day|period|week|year|fy|fiscal.year", re.IGNORECASE)
CALENDAR_NAME = re.compile(r"date|day|week|month|quarter|period|year|yyyy", re.IGNORECASE)


def is_quantity(labels: pd.Series) -> bool:
    """A few whole numbers are classes, unless the name says that they count what was sold."""
    levels = pd.Series(labels.cat.categories)
    levels = levels[~levels.str.fullmatch(NO_VALUE, case=False)]
    if len(levels) <= 2 or levels.str.fullmatch(AMOUNT).mean() < 0.5:
        return False
    many = len(levels) > MOST_NUMBERED_CLASSES or says(labels.name, QUANTITY)
    return many or not levels.map(label_key).str.fullmatch(r"\d").all()


def find_time(table: pd.DataFrame) -> str | None:
    complete = table.dropna(axis="columns")
    spread = [name for name in complete.select_dtypes("datetime") if _is_spread(table[name])]
    dates = sorted(spread, key=lambda name: -table[name].nunique())
    counted = [
        n
        for n in complete.select_dtypes(float)
        if (TIME_NAME.fullmatch(n) and table[n].nunique() > 31) or _is_calendar(table[n])
    ]
    return next((name for name in dates + counted if not re.search("birth|dob", name, re.I)), None)


def find_ids(table: pd.DataFrame) -> list[str]:
    texts = text_columns(table)
    ids = [name for name in table if name not in texts and is_identifier(table[name])]
    return sorted(ids, key=lambda name: not named_like_an_id(name))


def find_codes(table: pd.DataFrame) -> list[str]:
    return [
        n for n in table.select_dtypes(float) if named_like_an_id(n) and not (table[n] % 1).any()
    ]


def _is_spread(times: pd.Series) -> bool:
    """A few snapshots, or a date that most rows share, could not be split forward."""
    return times.value_counts(normalize=True).max() <= 0.15


def _is_calendar(column: pd.Series) -> bool:
    """Years, or dates and weeks written as numbers, under a name that says so."""
    if not CALENDAR_NAME.search(str(column.name)) or not _is_spread(column):
        return False
    layout = find_layout(column, list(LAYOUTS), "day_first", Checks(""))
    # A car's year is seldom the time of its sale, so a year alone must be all of the name.
    return bool(layout) and (layout != "yyyy" or bool(TIME_NAME.fullmatch(str(column.name))))
