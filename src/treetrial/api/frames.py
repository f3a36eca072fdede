"""A table in memory goes through the reader of Parquet files, which keeps each column's type."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from treetrial.errors import InputError
from treetrial.files import replacing


def save_frame(frame: Any, path: Path) -> None:
    if not hasattr(frame, "__arrow_c_stream__"):
        kind = type(frame).__name__
        raise InputError(f"the data must be a pandas, Polars or Arrow table, not a {kind}")
    try:
        if isinstance(frame, pd.DataFrame):
            # An index with a name is a column, such as the time. One without only counts the rows.
            named = [name for name in frame.index.names if name is not None and name not in frame]
            frame = frame.reset_index(named) if named else frame
            frame = pa.Table.from_pandas(frame.rename(columns=str), preserve_index=False)
        with replacing(path) as draft:
            pyarrow.parquet.write_table(pa.table(frame), draft)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"the data cannot be read: {'; '.join(map(str, error.args))}") from None
