"""Writing files that are whole or absent, and reading them back."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    import pandas as pd

LONG_TABLE = 20_000
# Each column is freed as it is converted, so the table is never held twice.
SPARING = {"split_blocks": True, "self_destruct": True}
FORMULA = r"\s*[=+@\t\r]|\s*-[\d.]*[^\d.]"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name that becomes `path` once the block has succeeded. A link stays a link."""
    if path.is_char_device() or path.is_fifo():
        yield path
        return
    path = path.resolve() if path.is_symlink() else path
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft.{path.name}")
    remove(draft)  # of a run that was killed
    try:
        yield draft
        draft.replace(path)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def write_text(text: str, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(content: Any, path: Path) -> None:
    write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", path)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv_appender(file)(table)


def csv_appender(file: TextIO, separator: str = ",") -> Callable[[pd.DataFrame], None]:
    """A function that adds a table's rows to the file."""
    headers = chain([True], repeat(False))
    return lambda table: _for_csv(table).to_csv(
        file, sep=separator, header=next(headers), index=False, lineterminator="\n"
    )


def _for_csv(table: pd.DataFrame) -> pd.DataFrame:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.copy(deep=False)
    for name in table.select_dtypes(["str", "category"]):
        safe[name] = _as_plain_text(table[name].astype("str"))
    safe.columns = _as_plain_text(table.columns.to_series().astype("str"))
    for name in safe.select_dtypes(float) if len(safe) > LONG_TABLE else ():
        # Arrow prints the same digits several times as fast.
        safe[name] = safe[name].astype("float64[pyarrow]").astype("large_string[pyarrow]")
    return safe


def _as_plain_text(cells: pd.Series) -> pd.Series:
    # The pattern is slow, and can match only a cell that starts with a sign or with white space.
    if not (cells.str.startswith(("=", "+", "-", "@")) | (cells.str.lstrip() != cells)).any():
        return cells
    risky = cells.str.match(FORMULA)
    return cells.mask(risky, "'" + cells)


def write_parquet(table: pd.DataFrame, about: dict[str, Any], path: Path) -> None:
    """`about` is stored in the file's metadata."""
    described = table.copy(deep=False)
    described.attrs = about
    with replacing(path) as draft:
        described.to_parquet(
            draft,
            index=True,
            row_group_size=1 << 18,
            use_dictionary=list(described.select_dtypes(exclude=float)),
        )


def read_parquet(path: Path, **selection: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    import pandas as pd

    table = pd.read_parquet(path, to_pandas_kwargs=SPARING, **selection)
    # pandas would copy the attributes in every later operation.
    about, table.attrs = table.attrs, {}
    return table, about


def read_about(path: Path) -> dict[str, Any]:
    """What `write_parquet` stored in the metadata, without reading the rows."""
    import pyarrow.parquet

    return json.loads(pyarrow.parquet.read_schema(path).metadata.get(b"PANDAS_ATTRS", "{}"))
