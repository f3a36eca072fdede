"""The columns that a study uses, from its own file or from a new one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from treetrial.errors import listing, suggest
from treetrial.study import Spelling, TableSettings
from treetrial.tables.checks import Checks
from treetrial.tables.kinds import Schema, as_text, date_orders_of, kind_of, typed
from treetrial.tables.labels import fold
from treetrial.tables.numbers import decimal_mark, unit_of
from treetrial.tables.reading import read_grids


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
        name: fixed.get(name) or kind_of(column, decimal, checks) for name, column in cells.items()
    }
    units = {name: unit_of(cells[name]) for name in cells if kinds[name] == "number"}
    schema = Schema(kinds, grid.separator, decimal, date_orders_of(cells, kinds), units)
    return typed(cells, schema, study, checks), schema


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
        yield typed(cells, known, study, checks)


def _as_spelt(
    cells: pd.DataFrame, separator: str, study: TableSettings, known: Schema, checks: Checks
) -> Schema:
    measured = cells[[name for name in cells if known.kinds[name] in ("number", "time")]]
    usual = study.decimal or (known.decimal if separator == known.separator else None)
    decimal, orders = decimal_mark(measured, separator, checks, usual), dict(known.date_orders)
    for name, shown in date_orders_of(cells, known.kinds).items():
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
            text = as_text(column)
            # Only a cell that starts as some word does can be that word, which spares folding the rest.
            alike = text[text.str[:1].str.casefold().isin([word[:1] for word in words])].unique()
            cells[name] = column.mask(text.isin([each for each in alike if fold(each) in words]))
    return cells
