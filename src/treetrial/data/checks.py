"""What was noticed about a table: notes for checks.csv, and errors that say where."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from treetrial.arrays import Flags
from treetrial.errors import InputError, listing

CELLS_IN_A_ROW = 10_000
type Wording = Callable[[int], str]  # a note's message, given its number of rows


@dataclass
class Checks:
    """Columns passed here are indexed by their row numbers in `file`."""

    file: str
    notes: list[dict[str, str]] = field(default_factory=list)
    rows: int = 0  # below the header, that hold anything
    aside: dict[str, int] = field(default_factory=dict)  # those that were not used, by the reason
    unread: list[str] = field(
        default_factory=list
    )  # the columns of a new file that nothing asked for
    # A wide sheet's values are indexed by row * CELLS_IN_A_ROW + their place among its `periods`.
    periods: list[str] = field(default_factory=list)
    melted: list[str] = field(default_factory=list)  # the columns that were made from those

    def row(self, index: int) -> int:
        return index // CELLS_IN_A_ROW if self.periods else index

    def note(self, check: str, column: object, message: str) -> None:
        if (note := {"check": check, "column": str(column), "message": message}) not in self.notes:
            self.notes.append(note)

    def take_notes(self, other: Checks) -> None:
        for note in other.notes:
            self.note(note["check"], note["column"], f"{Path(other.file).name}: {note['message']}")

    def set_aside(self, check: str, cells: pd.Series, reason: str) -> None:
        """Every row that is read and not used goes through here. `reason` follows the word "for"."""
        if len(cells):
            self.aside[reason] = self.aside.get(reason, 0) + len(cells)
            self.note_rows(check, cells, f"set aside for {reason}")

    def note_balance(self) -> None:
        """Rows read equal rows used plus rows set aside."""
        used = self.rows - sum(self.aside.values())
        reasons = "".join(f"; {count:,} for {reason}" for reason, count in self.aside.items())
        balance = f"{self.rows:,} rows were read, {used:,} used and {self.rows - used:,} set aside"
        check = "rows_set_aside" if self.aside else "rows"
        self.note(check, "", balance + reasons.replace(";", ":", 1))

    def note_rows(self, check: str, cells: pd.Series, what: str) -> None:
        """Count and locate these cells, if there are any."""
        if len(cells):
            where = listing(dict.fromkeys(map(self.row, cells.index[:3])))
            self._count(
                check, cells, lambda rows: f"{rows:,} row{'s' * (rows > 1)} {what} (at {where})"
            )

    def _count(self, check: str, cells: pd.Series, words: Wording) -> None:
        self.note(check, cells.name or "", words(len(cells)))

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.file}: {problem}")

    def ask(self, cells: pd.Series, problem: str) -> None:
        """Stop at the first of these cells, if there are any: only the study can settle them."""
        if len(cells):
            raise self.error(self._locate(cells, problem, len(cells)))

    def refuse(self, cells: pd.Series, problem: str) -> None:
        """Stop at the first of these cells, if there are any: they are wrong."""
        self.ask(cells, problem)

    def not_refused(self, cells: pd.Series) -> Flags:
        return np.ones(len(cells), bool)

    def fall_back(self, cells: pd.Series) -> None:
        """These rows get the baseline, for a reason that has been noted."""

    def _locate(self, cells: pd.Series, problem: str, rows: int) -> str:
        value = "the empty cell" if pd.isna(cells.iloc[0]) else repr(str(cells.iloc[0])[:80])
        more, at = f" ({rows:,} such rows)" if rows > 1 else "", cells.index[0]
        name = (
            self.periods[at % CELLS_IN_A_ROW]
            if cells.name in self.melted and at > 0
            else cells.name
        )
        return f"column {name!r}, row {self.row(at)}{more}: {value} {problem}"


@dataclass
class LenientChecks(Checks):
    """For scoring, where one bad row must not hold up the others."""

    unusable: dict[object, list[int]] = field(default_factory=dict)  # rows, by column
    _counted: dict[tuple[str, object], tuple[int, int, Wording]] = field(default_factory=dict)

    def refuse(self, cells: pd.Series, problem: str) -> None:
        if len(cells):
            self.fall_back(cells)
            problem = problem.partition(". ")[0]
            words = partial(self._locate, cells.iloc[:1].copy(), problem)
            self._count("unusable", cells, words, problem)

    def fall_back(self, cells: pd.Series) -> None:
        self.unusable.setdefault(cells.name, []).extend(cells.index)

    def not_refused(self, cells: pd.Series) -> Flags:
        return ~cells.index.isin(self.unusable.get(cells.name, []))

    def _count(self, check: str, cells: pd.Series, words: Wording, kind: str = "") -> None:
        """A file is read in pieces, and one note counts for them all."""
        key = check + kind, cells.name
        if key not in self._counted:
            self._counted[key] = len(self.notes), 0, words
            self.notes.append({"check": check, "column": str(cells.name or ""), "message": ""})
        at, rows, words = self._counted[key]
        self._counted[key] = at, rows + len(cells), words
        self.notes[at]["message"] = words(rows + len(cells))


def notes_table(notes: list[dict[str, str]]) -> pd.DataFrame:
    return pd.DataFrame(notes, columns=["check", "column", "message"])
