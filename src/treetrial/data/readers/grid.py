"""From a file to a grid of cells, indexed by the row numbers that a spreadsheet shows."""

import csv
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from treetrial.data.checks import Checks
from treetrial.data.formats.cells import has_bytes_below
from treetrial.data.formats.labels import label_key
from treetrial.data.readers.delimited import read_delimited
from treetrial.data.readers.totals import Levels, without_totals

PARQUET, WORKBOOKS = (".parquet", ".pq"), (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
FEWEST_IN_A_PIECE = 5  # A row of totals can be told only beside other rows.


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame  # text, or typed as the file has them; missing where empty
    separator: str


def read_grids(
    path: Path,
    wanted: Collection[str],
    levels: Levels,
    encoding: str,
    checks: Checks,
    whole: bool = True,
) -> Iterator[Grid]:
    """The table, whole or in pieces. Its header is the first full row that names a `wanted` column."""
    try:
        pieces = _pieces(path, wanted, encoding, checks)
        if whole:
            names, parts, separators = zip(*pieces, strict=True)
            pieces = iter([(names[0], _joined(parts), separators[0])])
            del parts
        grids = (Grid(_tidy(cells, names, checks), separator) for names, cells, separator in pieces)
        filled = (grid for grid in grids if len(grid.cells))
        if (grid := next(filled, None)) is None:
            raise checks.error("there are no rows below the header")
        for following in filled:
            if len(following.cells) < FEWEST_IN_A_PIECE:
                grid = Grid(_joined([grid.cells, following.cells]), grid.separator)
            else:
                yield Grid(without_totals(grid.cells, levels, False, checks), grid.separator)
                grid = following
    except (OSError, csv.Error, pa.ArrowException) as error:
        raise checks.error(f"cannot read the file: {error}") from None
    yield Grid(without_totals(grid.cells, levels, True, checks), grid.separator)


def _pieces(
    path: Path, wanted: Collection[str], encoding: str, checks: Checks
) -> Iterator[tuple[list[str], pd.DataFrame, str]]:
    if path.suffix.lower() in PARQUET or path.is_dir():
        from treetrial.data.readers.parquet import read_parquet_table

        return read_parquet_table(path, wanted, checks)
    if path.suffix.lower() in WORKBOOKS:
        from treetrial.data.readers.workbooks import read_workbook

        return read_workbook(path, wanted, checks)
    return read_delimited(path, wanted, encoding, checks)


def _joined(parts: Collection[pd.DataFrame]) -> pd.DataFrame:
    """Pieces of a categorical column have their own levels, which pandas would not join as such."""
    categories = next(iter(parts)).select_dtypes("category")
    return pd.concat(parts).astype(dict.fromkeys(categories, "category"))


def _tidy(cells: pd.DataFrame, header: list[str], checks: Checks) -> pd.DataFrame:
    """Name the columns, and drop what is only layout: padding, empty rows and repeated headers."""
    columns: dict[str, pd.Series] = {}
    seen: set[str] = set()
    for position, (name, (_, column)) in enumerate(zip(header, cells.items(), strict=True), 1):
        column = _stripped(column.rename(name := name.strip()), checks)
        if name:
            if label_key(name) in seen:
                raise checks.error(f"two columns are called {name!r}; rename one")
            seen.add(label_key(name))
            columns[name] = column
        elif column.notna().any():
            checks.note("unnamed_column", "", f"Column {position} has no name and was left out")
    table = pd.DataFrame(columns, copy=False)
    filled = table.notna().any(axis="columns")
    checks.note_rows("empty_rows", filled[~filled], "held nothing and were skipped")
    checks.rows += int(filled.sum())
    first = table.iloc[:, 0]
    headers = table[first == first.name] if first.dtype in ("str", object) else table[:0]
    texts = headers.astype(object).fillna("").to_numpy()
    headers = headers.loc[[list(row) == list(table) for row in texts]]
    checks.set_aside("repeated_header", headers.iloc[:, 0], "repeating the header")
    kept = filled & ~table.index.isin(headers.index)
    return table if kept.all() else table[kept]


def _stripped(cells: pd.Series, checks: Checks) -> pd.Series:
    if cells.dtype != "str" or not (has_bytes_below(cells, "!") or (cells == "").any()):
        return cells
    stripped = cells.str.strip()
    stripped = stripped.mask(stripped == "")
    if cells.name:
        padded = stripped.notna() & (stripped != cells)
        checks.note_rows("spaces", stripped[padded], "had stray spaces removed")
    return stripped
