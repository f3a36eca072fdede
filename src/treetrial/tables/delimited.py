"""CSV and its relatives, gzipped or not."""

import csv
import io
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from treetrial.tables.checks import Checks

HEAD_LINES = 50
SEPARATORS = [",", ";", "\t", "|"]


def read_delimited(
    path: Path, encoding: str, find_header: Callable[[list[list[str]]], int], checks: Checks
) -> tuple[list[str], pd.DataFrame, str]:
    """The header, the rows below it by their numbers, and the separator."""
    try:
        head = _head(path, encoding)
        separator = _separator(head)
        rows = list(csv.reader(head, delimiter=separator, skipinitialspace=True))
        header = find_header(rows)
        return (
            rows[header],
            _body(path, encoding, separator, header + 1, len(rows[header]), checks),
            separator,
        )
    except UnicodeError:
        raise checks.error(
            f"the file is not {encoding} text. Save it as UTF-8, or name its encoding in the "
            "study, as in 'encoding: cp1252', 'encoding: utf-16' or 'encoding: gb18030'"
        ) from None


def _open(path: Path, encoding: str) -> io.TextIOWrapper:
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    return io.TextIOWrapper(pa.input_stream(path), encoding=codec)


def _head(path: Path, encoding: str) -> list[str]:
    with _open(path, encoding) as text:
        return [line.replace("\0", "") for line in islice(text, HEAD_LINES)]


def _separator(head: list[str]) -> str:
    dialect = clevercsv.Sniffer().sniff("".join(head), delimiters=SEPARATORS)
    return dialect.delimiter if dialect and dialect.delimiter else ","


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
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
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
