"""From a file to a grid of text cells, indexed by the row numbers that a spreadsheet shows."""

import csv
import io
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from treetrial.errors import suggest
from treetrial.tables.checks import Checks
from treetrial.tables.labels import fold

HEAD_LINES = 50
SEPARATORS = [",", ";", "\t", "|"]
TOTAL = r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|合计|总计):?"


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame  # text, or missing where empty
    separator: str


def read_grid(path: Path, wanted: Collection[str], encoding: str, checks: Checks) -> Grid:
    """The table in `path`, whose header is the first full row that names a `wanted` column."""
    try:
        head = _head(path, encoding)
        separator = _separator(head)
        rows = list(csv.reader(head, delimiter=separator, skipinitialspace=True))
        header = _header_row(rows, wanted, checks)
        cells = _body(path, encoding, separator, header + 1, len(rows[header]), checks)
    except UnicodeError:
        raise checks.error(
            f"the file is not {encoding} text. Save it as UTF-8, or name its encoding in the "
            "study, as in 'encoding: cp1252', 'encoding: utf-16' or 'encoding: gb18030'"
        ) from None
    except (OSError, csv.Error, pa.ArrowException) as error:
        raise checks.error(f"cannot read the file: {error}") from None
    if header:
        checks.note("title", "", f"The header is row {header + 1}; rows above it were skipped")
    return Grid(_tidy(cells, rows[header], checks), separator)


def _open(path: Path, encoding: str) -> io.TextIOWrapper:
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    return io.TextIOWrapper(pa.input_stream(path), encoding=codec)


def _head(path: Path, encoding: str) -> list[str]:
    with _open(path, encoding) as text:
        return [line.replace("\0", "") for line in islice(text, HEAD_LINES)]


def _separator(head: list[str]) -> str:
    dialect = clevercsv.Sniffer().sniff("".join(head), delimiters=SEPARATORS)
    return dialect.delimiter if dialect and dialect.delimiter else ","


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


def _body(
    path: Path, encoding: str, separator: str, skip: int, width: int, checks: Checks
) -> pd.DataFrame:
    ragged: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    names = [str(position) for position in range(width)]
    with _open(path, encoding) as text:
        content = text.read().encode()
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        # Only a single thread can tell which row is ragged.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    for row in ragged:
        if row.number > skip and row.text.replace(separator, "").strip():
            raise checks.error(
                f"row {row.number} has {row.actual_columns} cells but the header has {width}: "
                f"{row.text[:80]!r}"
            )
    numbers = np.arange(1, len(table) + len(ragged) + 1)
    cells = table.to_pandas().set_axis(np.delete(numbers, [row.number - 1 for row in ragged]))
    return cells.loc[skip + 1 :]


def _tidy(cells: pd.DataFrame, header: list[str], checks: Checks) -> pd.DataFrame:
    """Name the columns, and drop what is only layout: padding, empty rows, a row of totals."""
    columns: dict[str, pd.Series] = {}
    seen: set[str] = set()
    for position, (name, (_, typed)) in enumerate(zip(header, cells.items(), strict=True), 1):
        column = typed.str.strip()
        column = column.where(column != "")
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
    if not filled.any():
        raise checks.error("there are no rows below the header")
    return _without_totals(table[filled], checks)


def _without_totals(table: pd.DataFrame, checks: Checks) -> pd.DataFrame:
    last = table.iloc[-1].dropna()
    for name, word in last[last.str.fullmatch(TOTAL, case=False)].items():
        if (table[name] == word).sum() == 1:
            checks.note_rows("totals", table[name].iloc[-1:], "of totals was skipped")
            return table.iloc[:-1]
    return table
