"""The files that `predict` writes. A name's suffix chooses the format, and CSV is the default."""

import gzip
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from io import TextIOWrapper
from pathlib import Path

import pandas as pd

from treetrial.errors import InputError
from treetrial.files import csv_appender, replacing
from treetrial.tasks.decision import Append
from treetrial.workbooks import Sheet, is_workbook, require_room, save_workbook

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
    if is_workbook(path):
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
    parts, sheets = list[pd.DataFrame](), list[Sheet]()

    def append(rows: pd.DataFrame | Sheet) -> None:
        if isinstance(rows, Sheet):
            require_room(rows.table, 0, path)
            sheets.append(rows)
        else:
            require_room(rows, sum(map(len, parts)), path)
            parts.append(
                rows.astype(dict.fromkeys(rows.select_dtypes(["category", "str", object]), "str"))
            )

    yield append
    save_workbook(sheets or [Sheet("Sheet", pd.concat(parts))], draft)
