"""CSV and its relatives, gzipped or not."""

import csv
import io
from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import accumulate, islice
from pathlib import Path

import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from treetrial.tables.checks import Checks

HEAD_LINES = 50
BLOCK_BYTES, BLOCKS_IN_A_PIECE = 1 << 22, 6
SNIFFED = 30_000  # characters
SEPARATORS = [",", ";", "\t", "|"]


def read_delimited(
    path: Path, encoding: str, find_header: Callable[[list[list[str]]], int], checks: Checks
) -> Iterator[tuple[list[str], pd.DataFrame, str]]:
    """For each piece of the file: the header, the piece's rows by their numbers, and the separator."""
    try:
        head = _head(path, encoding)
        separator = _separator(head)
        rows = list(csv.reader(head, delimiter=separator, skipinitialspace=True))
        header = find_header(rows)
        for cells in _body(path, encoding, separator, header + 1, len(rows[header]), checks):
            yield rows[header], cells, separator
    except (UnicodeError, pa.ArrowInvalid) as error:
        if isinstance(error, pa.ArrowInvalid) and "UTF8" not in str(error):
            raise
        raise checks.error(
            f"the file is not {encoding} text. Save it as UTF-8, or name its encoding in the "
            "study, as in 'encoding: cp1252', 'encoding: utf-16' or 'encoding: gb18030'"
        ) from None


def _open(path: Path, encoding: str) -> io.TextIOWrapper:
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    return io.TextIOWrapper(pa.input_stream(path), encoding=codec)


def _head(path: Path, encoding: str) -> list[str]:
    with _open(path, encoding) as text:
        return [
            line.replace("\0", "")
            for line in islice(iter(lambda: text.readline(BLOCK_BYTES), ""), HEAD_LINES)
        ]


def _separator(head: list[str]) -> str:
    # The sniffer is slow, and a few whole lines tell it as much as fifty.
    sample = "".join(head[: max(3, bisect(list(accumulate(map(len, head))), SNIFFED))])
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=SEPARATORS)
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _body(
    path: Path, encoding: str, separator: str, skip: int, width: int, checks: Checks
) -> Iterator[pd.DataFrame]:
    ragged: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    names = [str(position) for position in range(width)]
    pieces = pyarrow.csv.open_csv(
        pa.input_stream(path),
        # Only a single thread can tell which row is ragged.
        pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=BLOCK_BYTES, encoding=encoding
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    done = 0
    while True:
        table = pa.Table.from_batches(islice(pieces, BLOCKS_IN_A_PIECE), pieces.schema)
        for row in ragged:
            if row.number > skip and row.text.replace(separator, "").strip():
                raise checks.error(
                    f"row {row.number} has {row.actual_columns} cells but the header has {width}: "
                    f"{row.text[:80]!r}"
                )
        if done and not len(table):
            return
        # Each row moves down by the number of rows set aside above it.
        kept = np.arange(done, done + len(table)) + 1
        above = [row.number - at for at, row in enumerate(ragged)]
        yield (
            table.to_pandas().set_axis(kept + np.searchsorted(above, kept, "right")).loc[skip + 1 :]
        )
        done += len(table) or 1
