"""Columns of durations or times of day, read as seconds."""

from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd

from treetrial.data.checks import Checks
from treetrial.data.formats.base import ValueFormat
from treetrial.data.formats.cells import for_each_type, text_cells

DURATION = r"-?(?:\d+ days?(?:,? \+?\d+:\d\d:\d\d(?:\.\d+)?)?|\d+:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?)"


class DurationFormat(ValueFormat):
    noun: ClassVar = "a duration such as 1:30:00"
    kind: Literal["duration"] = "duration"

    @classmethod
    def fit(cls, cells: pd.Series, checks: Checks) -> Self:
        text = text_cells(cells)
        if text.str.fullmatch(r"\d+:\d\d:\d\d").any():
            checks.ask(
                text[text.str.fullmatch(r"(?:2[4-9]|[3-5]\d):\d\d")],
                "could be hours and minutes, or minutes and seconds. Write all three, as in 0:45:30",
            )
        return cls()

    def parse(self, cells: pd.Series, separator: str) -> pd.Series:
        return for_each_type(cells, _seconds)


def _seconds(cells: pd.Series) -> pd.Series:
    if cells.dtype == "str":
        # As in a spreadsheet, 1:30 is an hour and a half.
        text = cells.where(cells.str.fullmatch(DURATION))
        text = text.str.replace(r"^(-?\d+:\d\d)$", r"\1:00", regex=True)
        cells = pd.to_timedelta(text, errors="coerce")
    return cells.dt.total_seconds() if cells.dtype.kind == "m" else pd.Series(np.nan, cells.index)
