"""The cells of a page's tables."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from treetrial.report.markdown import cell


@dataclass(frozen=True)
class Cell:
    text: str
    number: float | None = None  # what its column sorts by
    aside: str = ""


def as_cell(value: Any) -> Cell:
    if isinstance(value, Cell):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Cell(cell(value), value if value == value else float("inf"))
    return Cell(str(value))


def with_intervals(
    table: pd.DataFrame, value: str = "value", low: str = "low", high: str = "high"
) -> pd.Series:
    def one(value: float, low: float, high: float) -> Cell:
        interval = f"{cell(low)} to {cell(high)}" if low == low else ""
        return Cell(cell(value), as_cell(value).number, interval)

    return pd.Series(
        list(map(one, table[value], table[low], table[high], strict=True)), table.index, object
    )
