"""A column as its file holds it: text, typed values, or in a workbook a mixture of the two."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

NO_VALUE = (
    r"n/?a|n\.a\.|na[nt]|<na>|null|none|nil|[?.\-–—]|--|\\n|0000-00-00(?: 00:00:00)?"
    r"|#n/a|#(?:div/0|value|ref|num|name)[!?]"
)
SAMPLE_ROWS = 2_000


def by_type(cells: pd.Series) -> list[pd.Series]:
    """The cells, in parts that each hold one type."""
    if cells.dtype == "category":
        return [cells.dropna().astype(cells.cat.categories.dtype)]
    if cells.dtype != object:
        return [cells]
    filled = cells.dropna()
    types = filled.map(lambda cell: type(cell).__name__)
    return [part.infer_objects() for _, part in filled.groupby(types)] or [filled.astype("str")]


def for_each_type(cells: pd.Series, parse: Callable[[pd.Series], pd.Series]) -> pd.Series:
    if cells.dtype not in (object, "category"):
        return parse(cells).rename(cells.name)
    return pd.concat(map(parse, by_type(cells))).reindex(cells.index).rename(cells.name)


def for_each_distinct[T: (pd.Series, pd.DataFrame)](
    cells: pd.Series, parse: Callable[[pd.Series], T]
) -> T:
    codes, distinct = pd.factorize(cells)
    return parse(pd.Series(distinct)).reindex(codes).set_axis(cells.index)


def text_cells(cells: pd.Series) -> pd.Series:
    """The cells that the file holds as text."""
    text = [part for part in by_type(cells) if part.dtype == "str"]
    return text[0] if text else cells.iloc[:0].astype("str")


def has_bytes_below(text: pd.Series, limit: str) -> bool:
    """Or any beyond ASCII. A look at the raw bytes is many times as quick as one at each cell."""
    chunks = pa.chunked_array(pa.array(text)).chunks
    raw = (np.frombuffer(chunk.buffers()[2] or b"", np.int8) for chunk in chunks)
    return any(each.min(initial=127) < ord(limit) for each in raw)


def as_text(cells: pd.Series) -> pd.Series:
    """Each cell as a CSV file would show it, for a column of names or codes."""

    def show(part: pd.Series) -> pd.Series:
        if part.dtype == "str":
            return part
        needless = r"^0 days " if part.dtype.kind == "m" else r"\.0$| 00:00:00$"
        if part.dtype.kind == "m":  # pandas leaves the time out if every value is whole days.
            part = part.map(str, "ignore")
        return part.astype("str").str.replace(needless, "", regex=True)

    return for_each_type(cells, show)


def sample(cells: pd.Series) -> pd.Series:
    """Filled cells from all over the column."""
    filled = np.flatnonzero(cells.notna())
    # An odd stride does not keep to one of a few series that take turns.
    return cells.iloc[filled[:: len(filled) // SAMPLE_ROWS | 1]]


def normalised(text: pd.Series) -> pd.Series:
    """In lower case, and with plain digits, spaces and minus signs."""
    plain = pd.Series(pc.utf8_normalize(pa.array(text), "NFKC"), text.index, "str")
    return plain.str.lower().str.replace("−", "-")


def is_no_value(cells: pd.Series) -> pd.Series:
    return as_text(cells).str.fullmatch(NO_VALUE, case=False)


def extract(text: pd.Series, pattern: str) -> pd.DataFrame:
    """The pattern's named groups. Unlike pandas' own, Arrow's matcher does not loop in Python."""
    groups = pa.table([pc.extract_regex(pa.array(text), pattern)], [""]).flatten()
    return groups.to_pandas().set_axis(text.index).rename(columns=lambda name: name[1:])


def cast(text: pd.Series, kind: pa.DataType) -> pd.Series:
    """Raises ArrowInvalid unless every cell is written in Arrow's own plain way."""
    return pd.Series(pa.array(text).cast(kind).to_numpy(zero_copy_only=False), text.index)
