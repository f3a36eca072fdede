"""What was noticed about a table: notes for checks.csv, and errors that say where."""

from dataclasses import dataclass, field

import pandas as pd

from treetrial.errors import InputError, listing


@dataclass
class Checks:
    """Columns passed here are indexed by their row numbers in `file`."""

    file: str
    notes: list[dict[str, str]] = field(default_factory=list)

    def note(self, check: str, column: object, message: str) -> None:
        self.notes.append({"check": check, "column": str(column), "message": message})

    def note_rows(self, check: str, cells: pd.Series, what: str) -> None:
        """Count and locate these cells, if there are any."""
        if len(cells):
            rows = f"{len(cells):,} rows" if len(cells) > 1 else "1 row"
            self.note(check, cells.name or "", f"{rows} {what} (at {listing(cells.index[:3])})")

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.file}: {problem}")

    def ask(self, cells: pd.Series, problem: str) -> None:
        """Stop at the first of these cells, if there are any: only the study can settle them."""
        if len(cells):
            raise self.error(_locate(cells, problem))

    def refuse(self, cells: pd.Series, problem: str) -> None:
        """Stop at the first of these cells, if there are any: they are wrong."""
        self.ask(cells, problem)


@dataclass
class LenientChecks(Checks):
    """For scoring, where one bad row must not hold up the others."""

    unusable: dict[object, list[int]] = field(default_factory=dict)  # rows, by column

    def refuse(self, cells: pd.Series, problem: str) -> None:
        if len(cells):
            self.unusable.setdefault(cells.name, []).extend(cells.index)
            self.note("unusable", cells.name, _locate(cells, problem.partition(". ")[0]))


def _locate(cells: pd.Series, problem: str) -> str:
    value = "the empty cell" if pd.isna(cells.iloc[0]) else repr(str(cells.iloc[0])[:80])
    more = f" ({len(cells):,} such rows)" if len(cells) > 1 else ""
    return f"column {cells.name!r}, row {cells.index[0]}{more}: {value} {problem}"
