"""What each column means: a number, a date or a label."""

from dataclasses import dataclass, field

import pandas as pd

from treetrial.study import TableSettings
from treetrial.tables.checks import Checks
from treetrial.tables.dates import in_zone, looks_like_date, number_times, proven_order, read_dates
from treetrial.tables.labels import read_labels
from treetrial.tables.numbers import NO_VALUE, accept_numbers, parse_numbers, unit_of

STRAY_SHARE = 0.02


@dataclass(frozen=True)
class Reach:
    """In a log, a whole period's first row comes by `start` seconds into it, and its last after `end`."""

    start: float
    end: float
    last_was_cut: bool


@dataclass(frozen=True)
class Schema:
    """How a study's file was read. A new file too short to show its own spelling is read alike."""

    kinds: dict[str, str]  # id, label, number, amount (a number, or yes/no), date or time
    separator: str
    decimal: str
    date_orders: dict[str, str | None]
    units: dict[str, str] = field(default_factory=dict)
    reach: Reach | None = None


def as_text(cells: pd.Series) -> pd.Series:
    return cells if cells.dtype == "str" else cells.astype("str").str.removesuffix(".0")


def _mostly_dates(cells: pd.Series) -> bool:
    return bool(looks_like_date(as_text(cells.dropna().iloc[:1000])).mean() > 0.5)


def date_orders_of(cells: pd.DataFrame, kinds: dict[str, str]) -> dict[str, str | None]:
    return {
        name: proven_order(as_text(cells[name]))
        for name in cells
        if kinds[name] in ("date", "time")
    }


def kind_of(cells: pd.Series, decimal: str, checks: Checks) -> str:
    if cells.dtype.kind == "f":
        return "number"
    if _mostly_dates(cells):
        return "date"
    values, words, _ = parse_numbers(cells, decimal, unit_of(cells))
    numbers = values.count()
    if numbers <= len(words) and len(words):
        return "label"
    if cells[cells.str.startswith("0") & (values >= 1)].str.fullmatch(r"0\d+").any():
        checks.note("codes", cells.name, "Read as categories, because of leading zeros")
        return "label"
    if len(words) <= max(1, STRAY_SHARE * numbers) or (
        words.nunique() <= 3 and values.nunique() > 10
    ):
        return "number"
    checks.note_rows("mixed", words, "held words among the numbers, so all became categories")
    return "label"


def typed(
    cells: pd.DataFrame, schema: Schema, study: TableSettings, checks: Checks
) -> pd.DataFrame:
    def read(name: str, column: pd.Series) -> pd.Series:
        order = study.dates or schema.date_orders.get(name)
        match schema.kinds[name]:
            case "id":
                return as_text(column)
            case "label" if name == study.target:
                return read_labels(_without_no_value_marks(as_text(column), checks), checks)
            case "label":
                return read_labels(as_text(column), checks)
            case "date":
                return read_dates(as_text(column), order, checks)
            case "amount" if column.dtype == "str":
                column = column.replace(
                    {r"(?i)^(?:yes|true|y)$": "1", r"(?i)^(?:no|false|n)$": "0"}, regex=True
                )
            case "time":
                return _read_times(column, schema.decimal, order, study, checks)
        parsed = parse_numbers(column, schema.decimal, schema.units.get(name, ""))
        return accept_numbers(column, parsed, checks)

    return pd.DataFrame({name: read(name, column) for name, column in cells.items()})


def _without_no_value_marks(labels: pd.Series, checks: Checks) -> pd.Series:
    """Beside classes that are numbers or truth values, as R writes them, `NA` is no class."""
    distinct = labels.dropna().drop_duplicates()
    is_mark = distinct.str.fullmatch(NO_VALUE, case=False)
    if (~is_mark).sum() < 2 or not distinct[~is_mark].str.fullmatch(
        r"[\d.,-]+|true|false|yes|no", case=False
    ).all():
        return labels
    marked = labels.isin(distinct[is_mark])
    checks.note_rows("no_value", labels[marked], "had a mark such as n/a, read as missing")
    return labels.mask(marked)


def _read_times(
    cells: pd.Series, decimal: str, order: str | None, study: TableSettings, checks: Checks
) -> pd.Series:
    checks.refuse(cells[cells.isna()], "gives the row no time")
    if _mostly_dates(cells):
        return in_zone(read_dates(cells, order, checks), cells, study.timezone, checks)
    parsed = parse_numbers(cells, decimal)
    checks.refuse(cells[cells.notna() & parsed.values.isna()], "is neither a date nor a number")
    values = accept_numbers(cells, parsed._replace(words=cells.iloc[:0]), checks)
    return number_times(values, order, study.task == "forecast", checks)
