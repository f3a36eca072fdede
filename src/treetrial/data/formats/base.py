"""What every format does: read each cell by itself, so that no cell changes how another is read."""

from abc import abstractmethod
from typing import ClassVar, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict

from treetrial.data.checks import Checks
from treetrial.data.formats.cells import as_text, is_no_value


class ColumnFormat(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    format_1: bool = False  # whether it must give the values that release 0.1.0 gave

    @abstractmethod
    def read(self, cells: pd.Series, separator: str, checks: Checks) -> pd.Series:
        """The column's values. `separator` is that of the file, or empty for a typed one."""


class IdFormat(ColumnFormat):
    kind: Literal["id"] = "id"

    def read(self, cells: pd.Series, separator: str, checks: Checks) -> pd.Series:
        return as_text(cells)


class ValueFormat(ColumnFormat):
    """A format that some cells do not fit."""

    noun: ClassVar[str]

    @abstractmethod
    def parse(self, cells: pd.Series, separator: str) -> pd.Series:
        """Each cell's value, which is missing if the cell does not fit."""

    def problem(self, cell: pd.Series, separator: str) -> str:
        """Why this cell does not fit, and what to do about it."""
        return (
            f"is not {self.noun}. Correct it, or in the study list the word under 'missing', or "
            "the column under 'categories' or 'ignore'"
        )

    def read(self, cells: pd.Series, separator: str, checks: Checks) -> pd.Series:
        values = self.parse(cells, separator)
        if values.count() < cells.count():
            unread = cells[cells.notna() & values.isna()]
            marks = is_no_value(unread)
            checks.note_rows("no_value", unread[marks], "had a mark such as n/a, read as missing")
            if len(unfit := unread[~marks]):
                checks.refuse(unfit, self.problem(unfit.iloc[:1], separator))
        return values
