"""CSV and its relatives, compressed or not."""

import csv
import io
import re
from bisect import bisect
from collections.abc import Collection, Iterator
from itertools import accumulate, islice
from pathlib import Path

import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from treetrial.data.checks import Checks
from treetrial.data.formats.cells import has_bytes_below
from treetrial.data.identifiers import named_like_an_id
from treetrial.data.readers.header import HEAD_LINES, find_header

BLOCK_BYTES, BLOCKS_IN_A_PIECE = 1 << 22, 6
SNIFFED = 30_000  # characters
SEPARATORS = [",", ";", "\t", "|"]
CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
SURELY_ROWS = 20  # lines in one cell that each look like a row
OPEN_QUOTE = (
    "opens a quote that is not closed in that row, so the rows below it would be lost. Remove the "
    "quote mark, or close it"
)


def read_delimited(
    path: Path, wanted: Collection[str], encoding: str, checks: Checks
) -> Iterator[tuple[list[str], pd.DataFrame, str]]:
    """For each piece of the file: the header, the piece's rows by their numbers, and the separator."""
    try:
        head = _head(path, encoding)
        separator = _separator(head)
        rows = list(csv.reader(head, delimiter=separator, skipinitialspace=True))
        header = find_header(rows, wanted, checks)
        # R quotes a row's name, even if that is a number, and no other number.
        by_r = bool(re.match(rf'"[^"]*".*[{separator}]-?\d', "".join(head[header + 1 :][:1])))
        names = _names(rows[header], rows[header + 1 : HEAD_LINES - 1], by_r, checks)
        for cells in _body(path, encoding, separator, header + 1, names, checks):
            yield names, cells, separator
    except (UnicodeError, pa.ArrowInvalid) as error:
        if "straddl" in str(error):
            raise checks.error(
                f"a row is longer than {BLOCK_BYTES >> 20} MB. Look for a quote mark that is opened "
                "and never closed"
            ) from None
        if isinstance(error, pa.ArrowInvalid) and "UTF8" not in str(error):
            raise
        raise checks.error(
            f"the file is not {encoding} text. Save it as UTF-8, or name its encoding in the "
            "study, as in 'encoding: cp1252', 'encoding: utf-16' or 'encoding: gb18030'"
        ) from None


def _stream(path: Path) -> pa.NativeFile:
    return pa.input_stream(path, CODECS.get(path.suffix.lower()))


def _head(path: Path, encoding: str) -> list[str]:
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    with io.TextIOWrapper(_stream(path), encoding=codec) as text:
        lines = iter(lambda: text.readline(BLOCK_BYTES), "")
        return [line.replace("\0", "") for line in islice(lines, HEAD_LINES)]


def _separator(head: list[str]) -> str:
    # The sniffer is slow, and a few whole lines tell it as much as fifty.
    sample = "".join(head[: max(3, bisect(list(accumulate(map(len, head))), SNIFFED))])
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=SEPARATORS)
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _names(header: list[str], rows: list[list[str]], by_r: bool, checks: Checks) -> list[str]:
    """A name for each cell of a row, where the header has one more or one fewer."""
    rows = [row for row in rows if "".join(row).strip()]
    widths = {len(row) - len(header) for row in rows}
    if widths == {-1} and not header[-1].strip():
        return header[:-1]
    if widths != {1}:
        return header
    firsts, lasts = ([row[at].strip() for row in rows] for at in (0, -1))
    counted = all(map(str.isdecimal, firsts))
    # Under a name such as id, distinct first cells are that column, and the last name is missing.
    is_column = named_like_an_id(header[0]) or len(header[0]) < 2 or len(header) < 2
    named = (counted and by_r) or ((counted or by_r) and all(lasts) and not is_column)
    if named and len(set(firsts)) == len(rows):
        checks.note("row_names", "", "Each row starts with a name of its own, as R writes them")
        return ["", *header]
    return header if any(lasts) else [*header, ""]


def _body(
    path: Path, encoding: str, separator: str, skip: int, names: list[str], checks: Checks
) -> Iterator[pd.DataFrame]:
    ragged: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    positions = [str(position) for position in range(len(names))]
    pieces = pyarrow.csv.open_csv(
        _stream(path),
        # Only a single thread can tell which row is ragged.
        pyarrow.csv.ReadOptions(
            column_names=positions, use_threads=False, block_size=BLOCK_BYTES, encoding=encoding
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(positions, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    done = 0
    while True:
        table = pa.Table.from_batches(islice(pieces, BLOCKS_IN_A_PIECE), pieces.schema)
        for row in ragged:
            if row.number > skip and row.text.replace(separator, "").strip():
                problem = f"has {row.actual_columns} cells but the header has {len(names)}"
                if "\n" in row.text.strip():
                    problem = OPEN_QUOTE
                raise checks.error(f"row {row.number} {problem}: {row.text[:80]!r}")
        if done and not len(table):
            return
        # Each row moves down by the number of rows set aside above it.
        kept = np.arange(done, done + len(table)) + 1
        above = [row.number - at for at, row in enumerate(ragged)]
        numbers = kept + np.searchsorted(above, kept, "right")
        cells = table.to_pandas().set_axis(numbers).loc[skip + 1 :]
        for at, (_, column) in enumerate(cells.items()):
            if has_bytes_below(column, " "):
                _require_closed_quotes(column.rename(names[at]), at, len(names), separator, checks)
        yield cells
        done += len(table) or 1


def _require_closed_quotes(
    cells: pd.Series, position: int, width: int, separator: str, checks: Checks
) -> None:
    """A stray quote mark joins rows into one cell, up to the next such mark or the end of the file."""
    broken = cells[cells.str.contains(r"[\r\n]\s*\S")]
    rows = broken.map(lambda cell: _rows_inside(cell, position, width, separator))
    # Where cells often hold several lines, a few will look like rows by chance.
    if (rows > 0).mean() > 0.5 or rows.max() >= SURELY_ROWS:
        checks.ask(broken[rows > 0], OPEN_QUOTE)


def _rows_inside(cell: str, position: int, width: int, separator: str) -> int:
    first, *later = (line.count(separator) for line in cell.splitlines() if line.strip())
    if not later:
        return 0
    ends_fit = first == width - 1 - position and later[-1] in (position, width - 1)
    whole = later[:-1].count(width - 1)
    # Prose has a comma in a line often enough. A cell that ran to the end of the file ends a line.
    if (separator, width) == (",", 2) and whole < 3 and not cell.endswith("\n"):
        return 0
    return whole + 1 if (ends_fit or whole) and whole >= 0.8 * len(later[:-1]) else 0
