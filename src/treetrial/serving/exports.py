"""The files that `predict` writes. A name's suffix chooses the format, and CSV is the default."""

import gzip
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from io import TextIOWrapper
from pathlib import Path

import pandas as pd

from treetrial.errors import InputError
from treetrial.files import csv_appender, replacing

type Append = Callable[[pd.DataFrame], None]

EXCEL_ROWS, EXCEL_CHARACTERS, EXCEL_DIGITS = 1_048_576, 32_767, 15
# CSV text under one of these names would mislead whatever opens it.
UNSUPPORTED = (
    *(".xls", ".xlsm", ".xlsb", ".ods", ".json", ".jsonl", ".feather", ".arrow", ".orc"),
    *(".bz2", ".xz", ".zst", ".zip", ".parquet.gz", ".xlsx.gz", ".json.gz", ".jsonl.gz"),
)


@contextmanager
def exporting(paths: Iterable[Path]) -> Iterator[dict[Path, Append]]:
    """For each path, a function that adds rows. No file is replaced until all are written."""
    with ExitStack() as drafts, ExitStack() as writers:
        yield {
            path: writers.enter_context(_writer(path, drafts.enter_context(replacing(path))))
            for path in paths
        }


def _writer(path: Path, draft: Path) -> AbstractContextManager[Append]:
    name = (path if path.suffix else path.resolve()).name.lower()
    if path.is_dir() or name.endswith(UNSUPPORTED):
        raise InputError(f"{path}: name a file that ends in .csv, .csv.gz, .parquet or .xlsx")
    if name.endswith((".parquet", ".pq")):
        return _parquet(draft)
    if name.endswith(".xlsx"):
        return _workbook(draft, path)
    return _text(draft, name)


@contextmanager
def _text(draft: Path, name: str) -> Iterator[Append]:
    with draft.open("wb") as file:
        # With no name or time in the header, the same rows give the same bytes.
        stream = gzip.GzipFile("", "wb", 6, file, mtime=0) if name.endswith(".gz") else file
        with TextIOWrapper(stream, encoding="utf-8", newline="") as text:
            yield csv_appender(text, "\t" if name.endswith((".tsv", ".tsv.gz")) else ",")


@contextmanager
def _parquet(draft: Path) -> Iterator[Append]:
    import pyarrow.parquet

    with ExitStack() as stack:
        file, writer = stack.enter_context(draft.open("wb")), None

        def append(table: pd.DataFrame) -> None:
            nonlocal writer
            # Each batch has levels of its own.
            plain = table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))
            rows = pyarrow.Table.from_pandas(plain, preserve_index=False)
            writer = writer or stack.enter_context(pyarrow.parquet.ParquetWriter(file, rows.schema))
            writer.write_table(rows.cast(writer.schema))

        yield append


@contextmanager
def _workbook(draft: Path, path: Path) -> Iterator[Append]:
    """Cells are slow to write, so the rows are held until it is certain that they fit."""
    parts: list[pd.DataFrame] = []

    def append(table: pd.DataFrame) -> None:
        parts.append(part := table.apply(_for_excel) if len(table) else table)
        lengths = (cells.str.len().max() for _, cells in part.select_dtypes("str").items())
        if sum(map(len, parts)) >= EXCEL_ROWS or any(each > EXCEL_CHARACTERS for each in lengths):
            raise InputError(
                f"{path}: a sheet holds at most {EXCEL_ROWS - 1:,} rows, and a cell "
                f"{EXCEL_CHARACTERS:,} characters. Write .csv or .parquet instead"
            )

    yield append
    _save_workbook(pd.concat(parts), draft)


def _for_excel(cells: pd.Series) -> pd.Series:
    """What Excel has no type for becomes text: times with an offset, periods and long codes."""
    kind = cells.dtype.kind
    long = kind in "iu" and (cells.abs() >= 10**EXCEL_DIGITS).any()
    native = kind in "biufM" and not long and not isinstance(cells.dtype, pd.DatetimeTZDtype)
    return cells if native else cells.astype("str")


def _save_workbook(table: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    sheet = (book := Workbook(write_only=True)).create_sheet()
    sheet.sheet_format.defaultColWidth = 20  # Excel shows a date that does not fit as ####.

    def as_cell(value: object) -> object:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        # XML cannot hold control characters, so the format spells them out.
        text = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        cell = WriteOnlyCell(sheet, text)
        # openpyxl would take "=1+1" for a formula, and "#N/A" for an error.
        cell.data_type, cell.number_format = "s", "@"
        return cell

    sheet.append(list(map(as_cell, table.columns)))
    for row in table.itertuples(index=False):
        sheet.append(list(map(as_cell, row)))
    book.save(path)
