"""Parquet files, and folders of them. Each column keeps its type."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset
from pyarrow import types

from treetrial.data.checks import Checks
from treetrial.data.readers.header import find_header
from treetrial.digests import data_files

CELLS_IN_A_PIECE = 3_000_000


def read_parquet_table(
    path: Path, wanted: Collection[str], checks: Checks
) -> Iterator[tuple[list[str], pd.DataFrame, str]]:
    """Within a folder, a subfolder such as year=2025 gives its files a column."""
    # pandas teaches Arrow its periods only when it first hands one over.
    pa.array(pd.array([], "period[D]"))
    source = _open(path)
    names = [name for name in source.schema.names if not name.startswith("__index_level_")]
    find_header([names], wanted, checks)
    rows, first = CELLS_IN_A_PIECE // len(names), 1
    for piece in source.to_batches(batch_size=rows, batch_readahead=0, fragment_readahead=0):
        piece = piece.select([at for at, name in enumerate(piece.schema.names) if name in names])
        cells = {at: _cells(column, names[at], checks) for at, column in enumerate(piece.columns)}
        yield names, pd.DataFrame(cells).set_axis(range(first, first := first + len(piece))), ""
    if first == 1:
        raise checks.error("there are no rows")


def _open(path: Path) -> pyarrow.dataset.Dataset:
    if not (files := list(map(str, data_files(path)))):
        raise OSError("the folder holds no Parquet file")
    layout = {"partitioning": "hive", "partition_base_dir": str(path)} if path.is_dir() else {}
    source = pyarrow.dataset.dataset(files, **layout)
    if len(files) == 1:
        return source
    # Arrow would read every part by the first one's columns.
    schemas = [source.schema, *(part.physical_schema for part in source.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return pyarrow.dataset.dataset(files, schema, **layout)


def _cells(column: pa.Array, name: str, checks: Checks) -> pd.Series:
    kind = column.type
    if getattr(kind, "extension_name", "") == "pandas.period":
        return column.to_pandas()
    if types.is_dictionary(kind):
        return _cells(column.dictionary_decode(), name, checks).astype("category")
    if types.is_decimal(kind):
        with suppress(pa.ArrowInvalid):
            return _cells(column.cast(pa.int64()), name, checks)
        return column.cast(pa.float64()).to_pandas().round(min(kind.scale, 15))
    if types.is_integer(kind) or types.is_boolean(kind):
        return column.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes()
    if types.is_floating(kind):
        return column.cast(pa.float64()).to_pandas()
    if types.is_time(kind):
        return _cells(column.cast(pa.time64("ns")).view(pa.duration("ns")), name, checks)
    if types.is_temporal(kind) and not types.is_interval(kind):
        return column.to_pandas(date_as_object=False)
    if kind == pa.uuid():
        return pd.Series(column.to_pylist()).astype("str")
    try:
        return column.cast(pa.large_string()).to_pandas()
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        checks.note("unreadable_column", name, f"Left out: models cannot use the type {kind}")
        return pd.Series(index=range(len(column)), dtype="str")
