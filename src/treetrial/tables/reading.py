"""From a file to a grid of text cells, indexed by the row numbers that a spreadsheet shows."""

import csv
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from treetrial.errors import suggest
from treetrial.tables.checks import Checks
from treetrial.tables.delimited import HEAD_LINES, read_delimited
from treetrial.tables.labels import fold

MOST_COLUMNS, CELLS_IN_A_PIECE = 10_000, 3_000_000
TOTAL = r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|合计|总计):?"


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame  # text, or floats if the file is typed; missing where empty
    separator: str


def read_grids(
    path: Path, wanted: Collection[str], encoding: str, checks: Checks, whole: bool = True
) -> Iterator[Grid]:
    """The table, whole or in pieces. Its header is the first full row that names a `wanted` column."""
    try:
        pieces = _pieces(path, wanted, encoding, checks)
        if whole:
            names, parts, separators = zip(*pieces, strict=True)
            pieces = iter([(names[0], pd.concat(parts), separators[0])])
            del parts
        grids = (Grid(_tidy(cells, names, checks), separator) for names, cells, separator in pieces)
        filled = (grid for grid in grids if len(grid.cells))
        if (grid := next(filled, None)) is None:
            raise checks.error("there are no rows below the header")
        for following in filled:
            # A row of totals can be told only beside other rows.
            if len(following.cells) < 3:
                grid = Grid(pd.concat([grid.cells, following.cells]), grid.separator)
            else:
                yield grid
                grid = following
    except (OSError, csv.Error, pa.ArrowException) as error:
        raise checks.error(f"cannot read the file: {error}") from None
    yield Grid(_without_totals(grid.cells, checks), grid.separator)


def _pieces(
    path: Path, wanted: Collection[str], encoding: str, checks: Checks
) -> Iterator[tuple[list[str], pd.DataFrame, str]]:
    def find_header(rows: list[list[str]]) -> int:
        if (width := max(map(len, rows[:HEAD_LINES]), default=0)) > MOST_COLUMNS:
            raise checks.error(f"there are {width:,} columns; the limit is {MOST_COLUMNS:,}")
        if header := _header_row(rows[:HEAD_LINES], wanted, checks):
            checks.note("title", "", f"The header is row {header + 1}; rows above it were skipped")
        return header

    if (suffix := path.suffix.lower()) in (".parquet", ".pq"):
        file = pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        find_header([names])
        yield from ((names, cells, "") for cells in _read_parquet(file, len(names)))
    elif suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        rows = _read_sheet(path, wanted, checks)
        header = find_header(rows)
        yield (
            rows[header],
            pd.DataFrame(rows, range(1, len(rows) + 1), dtype="str").iloc[header + 1 :],
            "",
        )
    else:
        yield from read_delimited(path, encoding, find_header, checks)


def _read_parquet(file: pyarrow.parquet.ParquetFile, width: int) -> Iterator[pd.DataFrame]:
    """Numbers stay numbers. All else becomes text, to be read as it would be from a CSV."""
    first, empty = 1, [] if file.metadata.num_rows else [file.schema_arrow.empty_table()]
    for piece in empty or file.iter_batches(CELLS_IN_A_PIECE // width):
        cells = {
            at: column.cast(
                pa.float64() if pa.types.is_floating(column.type) else pa.large_string()
            ).to_pandas()
            for at, (name, column) in enumerate(zip(piece.column_names, piece.columns, strict=True))
            if not name.startswith("__index_level_")
        }
        yield pd.DataFrame(cells).set_axis(range(first, first := first + len(piece)))


def _read_sheet(path: Path, wanted: Collection[str], checks: Checks) -> list[list[str]]:
    """The first sheet that names the most wanted columns."""
    from treetrial.tables.workbooks import read_sheets

    sheets, keys = read_sheets(path, checks), set(map(fold, wanted))
    name = max(
        sheets,
        key=lambda name: len(
            keys & {fold(cell) for row in sheets[name][:HEAD_LINES] for cell in row}
        ),
    )
    if len(sheets) > 1:
        checks.note("sheet", "", f"Of {len(sheets)} sheets, only {name!r} was read")
    return sheets[name]


def _header_row(rows: list[list[str]], wanted: Collection[str], checks: Checks) -> int:
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    if not any(filled):
        raise checks.error("the file is empty")
    widest = max(map(len, filled))
    full = [number for number, names in enumerate(filled) if len(names) > widest / 2]
    keys = set(map(fold, wanted))
    named = {number: len(keys & set(map(fold, filled[number]))) for number in full}
    best = max(full, key=named.__getitem__)
    if not named[best]:
        name = next(iter(wanted))
        raise checks.error(f"no column {name!r}. {suggest(name, filled[best])}")
    return best


def _tidy(cells: pd.DataFrame, header: list[str], checks: Checks) -> pd.DataFrame:
    """Name the columns, and drop what is only layout: padding and empty rows."""
    columns: dict[str, pd.Series] = {}
    seen: set[str] = set()
    for position, (name, (_, typed)) in enumerate(zip(header, cells.items(), strict=True), 1):
        column = typed.str.strip() if typed.dtype == "str" else typed
        if typed.dtype == "str" and (empty := column == "").any():
            column = column.mask(empty)
        if name := name.strip():
            if fold(name) in seen:
                raise checks.error(f"two columns are called {name!r}; rename one")
            seen.add(fold(name))
            columns[name] = column
            padded = column.notna() & (column != typed)
            checks.note_rows("spaces", column[padded].rename(name), "had stray spaces removed")
        elif column.notna().any():
            checks.note("unnamed_column", "", f"Column {position} has no name and was left out")
    table = pd.DataFrame(columns)
    filled = table.notna().any(axis="columns")
    checks.note_rows("empty_rows", filled[~filled], "held nothing and were skipped")
    return table if filled.all() else table[filled]


def _without_totals(table: pd.DataFrame, checks: Checks) -> pd.DataFrame:
    last, first = table.iloc[-1], table.iloc[:-1, 0]
    # A level may be called "Total" too. A row of totals leaves gaps that the other rows fill, or
    # has the word where they have a number, a date or a name of their own.
    gaps = last.isna().any() and table.loc[:, last.isna()].iloc[:-1].notna().all().any()
    last = (last if gaps else last[:1]).dropna().astype("str")
    for name, word in last[last.str.fullmatch(TOTAL, case=False)].items():
        stands_out = gaps or first.is_unique or first.astype("str").str.match(r"\d").all()
        if stands_out and (table[name] == word).sum() == 1 and len(table) > 2:
            checks.note_rows("totals", table[name].iloc[-1:], "of totals was skipped")
            return table.iloc[:-1]
    return table
