"""What each column means: a number, a date or a label."""

from pathlib import Path

import pandas as pd

from treetrial.errors import suggest
from treetrial.study import TableSettings
from treetrial.tables.checks import Checks
from treetrial.tables.dates import looks_like_date, number_times, read_dates
from treetrial.tables.labels import fold, read_labels
from treetrial.tables.numbers import accept_numbers, decimal_mark, parse_numbers
from treetrial.tables.reading import read_grid

STRAY_SHARE = 0.02


def read_table(path: Path, study: TableSettings, checks: Checks) -> pd.DataFrame:
    """The columns that the study uses, typed, and spelt as the study spells them."""
    named = study.roles + [
        (key, name) for key in ("features", "categories") for name in getattr(study, key) or []
    ]
    grid = read_grid(path, [name for _, name in named], study.encoding, checks)
    cells = _used_columns(grid.cells, named, study, checks)
    if words := [word.lower() for word in study.missing]:
        cells = cells.apply(lambda column: column.mask(column.str.lower().isin(words)))
    labels = {*study.categories, *study.series, study.split.column}
    if study.task == "classification":
        labels.add(study.target)
    measured = cells[[name for name in cells if name not in {*labels, study.id}]]
    decimal = study.decimal or decimal_mark(measured, grid.separator, checks)

    def typed(column: pd.Series) -> pd.Series:
        if column.name == study.id:
            return column
        if column.name in labels:
            return read_labels(column, checks)
        if column.name == study.target:
            return accept_numbers(column, *parse_numbers(column, decimal), checks)
        if column.name == study.time:
            return _read_times(column, decimal, study, checks)
        return _read_feature(column, decimal, study.dates, checks)

    return pd.DataFrame({name: typed(column) for name, column in cells.items()})


def _used_columns(
    cells: pd.DataFrame, named: list[tuple[str, str]], study: TableSettings, checks: Checks
) -> pd.DataFrame:
    in_file = {fold(name): name for name in cells}
    spelling: dict[str, str] = {}
    for key, name in named:
        if fold(name) not in in_file:
            raise checks.error(f"no column {name!r}, which {key!r} names. {suggest(name, cells)}")
        if spelling.setdefault(in_file[fold(name)], name) != name:
            raise checks.error(f"the study spells the column {name!r} in two ways; use one")
    cells = cells.rename(columns=spelling).drop(columns=study.ignore)
    if study.features is None:
        return cells
    return cells[[name for name in cells if name in spelling.values()]]


def _read_times(cells: pd.Series, decimal: str, study: TableSettings, checks: Checks) -> pd.Series:
    checks.refuse(cells[cells.isna()], "gives the row no time")
    if _mostly_dates(cells):
        return read_dates(cells, study.dates, checks)
    values, _ = parse_numbers(cells, decimal)
    checks.refuse(cells[values.isna()], "is neither a date nor a number")
    values = accept_numbers(cells, values, cells.iloc[:0], checks)
    return number_times(values, study.dates, study.task == "forecast", checks)


def _mostly_dates(cells: pd.Series) -> bool:
    return bool(looks_like_date(cells.dropna().iloc[:1000]).mean() > 0.5)


def _read_feature(cells: pd.Series, decimal: str, order: str | None, checks: Checks) -> pd.Series:
    if _mostly_dates(cells):
        return read_dates(cells, order, checks)
    values, words = parse_numbers(cells, decimal)
    numbers = values.count()
    if numbers <= len(words) and len(words):
        return read_labels(cells, checks)
    if cells.str.fullmatch(r"0\d+").any():
        checks.note("codes", cells.name, "Read as categories, because of leading zeros")
        return read_labels(cells, checks)
    few_words = len(words) <= max(1, STRAY_SHARE * numbers)
    if few_words or (words.nunique() <= 3 and values.nunique() > 10):
        return accept_numbers(cells, values, words, checks)
    checks.note_rows("mixed", words, "held words among the numbers, so all became categories")
    return read_labels(cells, checks)
