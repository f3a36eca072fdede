"""Where a date lies in the day, the week, the month and the year; and the days between two dates."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any, ClassVar, Literal

import pandas as pd

from treetrial.features.derived.base import FittedTransformer
from treetrial.features.transformers import Context, Features

DAY = pd.Timedelta(days=1)
MOST_COLUMNS = 6
# Each needs the training rows to span two of its cycles, or it would only say how late a row is.
PARTS: dict[str, tuple[int, Callable[[Any], pd.Series]]] = {
    "hour": (2, lambda dates: dates.hour),
    "weekday": (14, lambda dates: dates.day_of_week),
    "day of the month": (62, lambda dates: dates.day),
    "day of the year": (730, lambda dates: dates.day_of_year),
}


class DateParts(FittedTransformer):
    family: ClassVar = "dates"
    kind: Literal["date_parts"] = "date_parts"
    parts: list[str]

    def __call__(self, context: Context) -> Features:
        [name] = self.columns
        for part in self.parts:
            yield f"{part} of {name}", partial(PARTS[part][1], context.rows[name].dt)


class DateGap(FittedTransformer):
    family: ClassVar = "dates"
    kind: Literal["date_gap"] = "date_gap"

    def __call__(self, context: Context) -> Features:
        start, end = (context.rows[name].dt.tz_localize(None) for name in self.columns)
        yield "days from {} to {}".format(*self.columns), lambda: (end - start) / DAY


def date_transformers(rows: pd.DataFrame) -> Iterator[DateParts | DateGap]:
    dates = {str(name): each for name, each in rows.items() if each.dtype.kind == "M"}
    names = [name for name in dates if dates[name].notna().any()][:MOST_COLUMNS]
    for name in names:
        days = (dates[name].max() - dates[name].min()) / DAY
        yield DateParts(columns=[name], parts=[part for part in PARTS if days >= PARTS[part][0]])
    earliest_first = sorted(names, key=lambda name: dates[name].dt.tz_localize(None).median())
    for pair in combinations(earliest_first, 2):
        yield DateGap(columns=list(pair))
