"""From a user's array or data frame to a matrix of numbers, with categories as codes."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import issparse
from sklearn.utils import check_array

from treetrial.arrays import Floats, Ints
from treetrial.learners.common.saving import storable
from treetrial.trees.runtime.chunking import chunks

MAX_ROWS = 2**31 - 1
MAX_SPARSE_CELLS = 1_000_000_000
LEVEL_TYPES: dict[str, Any] = {
    "string": str,
    "empty": str,
    "integer": int,
    "floating": float,
    "boolean": "True".__eq__,
}
ARROW_TEXT = pa.string(), pa.large_string(), pa.string_view()
ARROW_BYTES = pa.binary(), pa.large_binary(), pa.binary_view()


def as_table(X: Any) -> pd.DataFrame | Floats:
    """A data frame if the columns may differ in kind, and otherwise an array of floats."""
    if type(X) is np.ndarray and X.dtype.char in "fd" and X.ndim == 2 and X.size:
        return X
    if issparse(X):
        X = _dense(X)
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame) and X.size:
        return X
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, object)  # NumPy would turn the numbers among the words into text.
    X = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    return pd.DataFrame(X) if X.dtype.kind in "OUS" else X.astype(float, copy=False)


def _dense(X: Any) -> Floats:
    """An absent entry is zero, as in scikit-learn, and not missing."""
    if X.ndim == 2 and X.shape[0] * X.shape[1] > MAX_SPARSE_CELLS:
        raise ValueError(
            f"X has {X.shape[0]:,} rows and {X.shape[1]:,} columns. A sparse matrix is made dense, and "
            f"may have at most {MAX_SPARSE_CELLS:,} cells: keep fewer columns, or predict in parts"
        )
    return X.toarray()


def _is_category(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.ArrowDtype):
        kind = column.dtype.pyarrow_dtype
        is_bytes = kind in ARROW_BYTES or pa.types.is_fixed_size_binary(kind)
        return is_bytes or kind in ARROW_TEXT or pa.types.is_dictionary(kind)
    if pd.api.types.is_object_dtype(column):
        return any(isinstance(value, str | bytes) for value in column)
    return isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_string_dtype(column)


def _as_numbers(column: pd.Series) -> Floats | None:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
        return column.to_numpy()
    if column.dtype.kind in "mMc":
        return None
    if column.isna().all():
        return np.full(len(column), np.nan)
    numeric = column.dtype.kind in "fiub" or pd.api.types.is_numeric_dtype(column)
    if numeric or (column.dtype == object and not _is_category(column)):
        return column.to_numpy(float, na_value=np.nan)
    return None


def _plain(column: pd.Series) -> pd.Series:
    """An Arrow column in pandas' own types, since pandas cannot factorize every Arrow one."""
    values = pa.array(column)
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    return values.to_pandas(integer_object_nulls=True)


def _distinct(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's place among the column's values, or -1. 7, 7.0 and "7" are one level."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = _plain(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.dtype.categories
        if len(codes) < len(values):
            used, codes = np.unique(np.append(codes, -1), return_inverse=True)
            codes, values = codes[:-1] - 1, values.take(used[1:])
    else:
        codes, values = pd.factorize(column)
    if values.dtype == "str":
        return codes, values.tolist()
    return codes, [
        str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values.tolist()
    ]


def _kind_of(column: pd.Series) -> str:
    values = _plain(column) if isinstance(column.dtype, pd.ArrowDtype) else column
    return pd.api.types.infer_dtype(getattr(values.dtype, "categories", values))


@storable
@dataclass(frozen=True)
class Columns:
    names: list[str]
    levels: list[list[str] | None]  # of each category, as seen in training
    kinds: list[str] = field(default_factory=list)  # of each category's values, as pandas infers

    @classmethod
    def of(cls, table: pd.DataFrame | Floats) -> Columns:
        if len(table) > MAX_ROWS:
            raise ValueError(f"X has {len(table):,} rows; the limit is {MAX_ROWS:,}")
        if isinstance(table, np.ndarray):
            return cls([f"x{at}" for at in range(table.shape[1])], [None] * table.shape[1])
        levels: list[list[str] | None] = [None] * table.shape[1]
        kinds = []
        for at, dtype in enumerate(table.dtypes):
            if dtype.kind not in "fiub" and _is_category(column := table.iloc[:, at]):
                codes, values = _distinct(column)
                seen = np.flatnonzero(np.bincount(codes + np.int64(1))[1:])
                levels[at] = sorted({values[code] for code in seen})
                kinds.append(_kind_of(column))
        return cls([name if isinstance(name, str) else f"x{name}" for name in table], levels, kinds)

    @cached_property
    def n_levels(self) -> Ints:
        return np.array([len(levels or ()) for levels in self.levels])

    @property
    def typed_levels(self) -> list[list[Any]]:
        """Each category's levels, as numbers or truth values if they were those in training."""
        found = []
        for at, kind in zip_longest(self._codes, self.kinds, fillvalue="string"):
            if kind not in LEVEL_TYPES:
                raise ValueError(
                    f"the levels of column {self.names[int(at)]!r} are of the kind {kind!r}, which "
                    "cannot be exported. Turn them into text, and fit again"
                )
            found.append(list(map(LEVEL_TYPES[kind], self._codes[int(at)])))
        return found

    @cached_property
    def _codes(self) -> dict[int, dict[str, int]]:
        return {
            at: {level: code for code, level in enumerate(levels)}
            for at, levels in enumerate(self.levels)
            if levels is not None
        }

    def matrix(self, table: pd.DataFrame | Floats, check: bool = True) -> Floats:
        """Missing values, and levels not seen in training, are NaN."""
        if self._codes or not isinstance(table, np.ndarray):
            table = self._convert(pd.DataFrame(table, copy=False))
        if check and any(np.isinf(table[rows]).any() for rows in chunks(table)):
            row, column = np.argwhere(np.isinf(table))[0]
            raise ValueError(f"X contains infinity, in column {self.names[column]!r}, row {row}")
        return table

    def _convert(self, table: pd.DataFrame) -> Floats:
        if not self._codes and (whole := table.to_numpy()).dtype.kind in "fiub":
            return whole.astype(float, copy=False)
        matrix = np.empty(table.shape, order="F")
        for at, (_, column) in enumerate(table.items()):
            if at in self._codes:
                codes, values = _distinct(column)
                known = [self._codes[at].get(value, np.nan) for value in values]
                matrix[:, at] = np.array([*known, np.nan])[codes]
            elif (numbers := _as_numbers(column)) is not None:
                matrix[:, at] = numbers
            else:
                raise ValueError(
                    f"column {self.names[at]!r} holds {column.dtype}, where numbers are needed"
                )
        return matrix
