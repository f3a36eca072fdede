"""What each column means: a number, a date or a label."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from treetrial.errors import listing, suggest
from treetrial.study import Spelling, TableSettings
from treetrial.tables.checks import Checks
from treetrial.tables.dates import in_zone, looks_like_date, number_times, proven_order, read_dates
from treetrial.tables.labels import fold, read_labels
from treetrial.tables.numbers import NO_VALUE, accept_numbers, decimal_mark, parse_numbers, unit_of
from treetrial.tables.reading import read_grids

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


def read_table(path: Path, study: TableSettings, checks: Checks) -> tuple[pd.DataFrame, Schema]:
    """The columns that the study uses, typed, and spelt as the study spells them."""
    lists = "features", "categories", "keep", "segments"
    named = study.roles + [(key, name) for key in lists for name in getattr(study, key) or []]
    [grid] = read_grids(path, [name for _, name in named], study.encoding, checks)
    cells = _without_missing_words(_used_columns(grid.cells, named, study, checks), study)
    if study.unknown and cells[study.target].notna().all():
        checks.note(
            "unknown",
            study.target,
            f"No row holds {listing(map(repr, study.unknown))}, which 'unknown' names",
        )
    labels = [*study.categories, *study.series, study.split.column, study.split.group]
    fixed = dict.fromkeys(labels, "label") | {study.id: "id", study.time: "time"}
    fixed[study.target] = "label" if study.task == "classification" else "number"
    if study.task != "classification":
        fixed[study.current] = "number"
    if study.stockouts:
        fixed |= {study.stockouts.column: "amount", study.stockouts.demand: "number"}
    measured = cells[[name for name in cells if fixed.get(name) not in ("label", "id")]]
    decimal = study.decimal or decimal_mark(measured, grid.separator, checks)
    kinds = {
        name: fixed.get(name) or _kind_of(column, decimal, checks) for name, column in cells.items()
    }
    units = {name: unit_of(cells[name]) for name in cells if kinds[name] == "number"}
    schema = Schema(kinds, grid.separator, decimal, _date_orders(cells, kinds), units)
    return _typed(cells, schema, study, checks), schema


def read_number_column(
    path: Path, name: str, study: TableSettings, known: Schema, checks: Checks
) -> tuple[pd.Series, Schema]:
    """One more column of a study's file, whether or not its models use it."""
    if any(fold(each) == fold(name) and kind != "number" for each, kind in known.kinds.items()):
        raise checks.error(f"column {name!r} is not read as numbers, so it cannot be 'costs.loss'")
    spelling = study.model_dump(include=set(Spelling.model_fields)) | {"decimal": known.decimal}
    only = TableSettings.model_validate(
        spelling | {"task": "regression", "target": name, "features": []}
    )
    table, own = read_table(path, only, checks)
    return table[name], replace(known, kinds=known.kinds | own.kinds, units=known.units | own.units)


def read_new_tables(
    path: Path,
    needed: list[str],
    optional: list[str],
    study: TableSettings,
    known: Schema,
    checks: Checks,
) -> Iterator[pd.DataFrame]:
    """These columns of a new file, each as the kind that it was in training. A forecast's come whole."""
    for grid in read_grids(
        path, needed + optional, study.encoding, checks, study.task == "forecast"
    ):
        in_file = {fold(name): name for name in grid.cells}
        if absent := [repr(name) for name in needed if fold(name) not in in_file]:
            raise checks.error(f"the model needs columns that are missing: {listing(absent, 30)}")
        found = {
            name: grid.cells[in_file[fold(name)]]
            for name in needed + optional
            if fold(name) in in_file
        }
        cells = _without_missing_words(pd.DataFrame(found), study)
        # What one piece shows of the file's spelling holds for the pieces after it.
        known = _as_spelt(cells, grid.separator, study, known, checks)
        yield _typed(cells, known, study, checks)


def _as_spelt(
    cells: pd.DataFrame, separator: str, study: TableSettings, known: Schema, checks: Checks
) -> Schema:
    measured = cells[[name for name in cells if known.kinds[name] in ("number", "time")]]
    usual = study.decimal or (known.decimal if separator == known.separator else None)
    decimal, orders = decimal_mark(measured, separator, checks, usual), dict(known.date_orders)
    for name, shown in _date_orders(cells, known.kinds).items():
        if shown and orders.get(name) not in (None, shown) and not study.dates:
            raise checks.error(
                f"column {name!r} has dates that are {shown}, where training's were {orders[name]}. "
                "Write them as in training, or as 2025-04-03"
            )
        orders[name] = orders.get(name) or shown
    return replace(known, separator=separator, decimal=decimal, date_orders=orders)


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
    needed = {*study.segments, study.split.group}
    cells = cells.rename(columns=spelling).drop(columns=list(set(study.ignore) - needed))
    if study.features is None:
        return cells
    return cells[[name for name in cells if name in spelling.values()]]


def _without_missing_words(cells: pd.DataFrame, study: TableSettings) -> pd.DataFrame:
    cells = cells.copy(deep=False)
    for name, column in cells.items():
        if words := set(map(fold, study.missing + study.unknown * (name == study.target))):
            text = _text(column)
            # Only a cell that starts as some word does can be that word, which spares folding the rest.
            alike = text[text.str[:1].str.casefold().isin([word[:1] for word in words])].unique()
            cells[name] = column.mask(text.isin([each for each in alike if fold(each) in words]))
    return cells


def _text(cells: pd.Series) -> pd.Series:
    return cells if cells.dtype == "str" else cells.astype("str").str.removesuffix(".0")


def _mostly_dates(cells: pd.Series) -> bool:
    return bool(looks_like_date(_text(cells.dropna().iloc[:1000])).mean() > 0.5)


def _date_orders(cells: pd.DataFrame, kinds: dict[str, str]) -> dict[str, str | None]:
    return {
        name: proven_order(_text(cells[name])) for name in cells if kinds[name] in ("date", "time")
    }


def _kind_of(cells: pd.Series, decimal: str, checks: Checks) -> str:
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


def _typed(
    cells: pd.DataFrame, schema: Schema, study: TableSettings, checks: Checks
) -> pd.DataFrame:
    def read(name: str, column: pd.Series) -> pd.Series:
        order = study.dates or schema.date_orders.get(name)
        match schema.kinds[name]:
            case "id":
                return _text(column)
            case "label" if name == study.target:
                return read_labels(_without_no_value_marks(_text(column), checks), checks)
            case "label":
                return read_labels(_text(column), checks)
            case "date":
                return read_dates(_text(column), order, checks)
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
