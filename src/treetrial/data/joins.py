"""Lookup tables: each row of the study's table takes the columns of the one row that has its key."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from treetrial.arrays import Ints
from treetrial.data.checks import Checks
from treetrial.data.formats.cells import as_text
from treetrial.data.formats.inference import Format
from treetrial.data.formats.labels import LabelFormat, label_key

WOULD_MULTIPLY = "The join would multiply rows: keep one row for each key, or add a column to 'by'"


class Lookup(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    by: list[str]
    formats: dict[str, Format]  # of its keys, and of the columns that it adds
    sources: dict[str, str]  # the file's own name for each of those
    by_period: bool = (
        False  # whether it is joined to a forecast's periods, and not to the rows of its file
    )

    @property
    def columns(self) -> list[str]:
        return [name for name in self.formats if name not in self.by]

    def copies_of(self, names: list[str]) -> dict[str, str]:
        """Its columns that were renamed because the data has them too, with the one that each repeats."""
        own = {label_key(name): name for name in names if name not in self.formats}
        keys = {name: label_key(self.sources[name]) for name in self.columns}
        return {name: own[key] for name, key in keys.items() if key in own}

    def with_columns_of(self, other: Self) -> Self:
        new = {n: each for n, each in other.sources.items() if each not in self.sources.values()}
        formats = self.formats | {name: other.formats[name] for name in new}
        return type(self)(by=self.by, formats=formats, sources=self.sources | new)


def joined(
    table: pd.DataFrame,
    other: pd.DataFrame,
    lookup: Lookup,
    of_other: Checks,
    checks: Checks,
    must_match: bool = False,
) -> pd.DataFrame:
    """Every row of the table stays, once. One that matches nothing has blanks in the new columns."""
    other, file = (
        with_unique_keys(other, lookup.by, lookup.formats, of_other),
        Path(of_other.file).name,
    )
    at = matches(table, other, lookup.by, lookup.formats)
    if must_match and (at < 0).all():
        example = f"row {checks.row(table.index[0])} has {key_of(table, 0, lookup.by)}"
        raise checks.error(f"no row matches one of {file}; {example}")
    # A period that was filled in has no row in the file.
    unmatched = table[lookup.by[0]][(at < 0) & (table.index > 0)].rename(", ".join(lookup.by))
    checks.note_rows("unmatched", unmatched, f"matched nothing in {file}")
    checks.take_notes(of_other)
    taken = {name: other[name].array.take(at, allow_fill=True) for name in lookup.columns}
    added = pd.DataFrame(taken, table.index)
    for name, column in added.items():
        spoilt = np.isin(at, np.flatnonzero(~of_other.not_refused(other[name])))
        checks.refuse(column[spoilt], f"stands for one that could not be read in {file}")
    return pd.concat([table, added], axis="columns")


def with_unique_keys(
    other: pd.DataFrame,
    by: list[str],
    formats: Mapping[str, Format],
    checks: Checks,
    advice: str = WOULD_MULTIPLY,
) -> pd.DataFrame:
    if not by:
        checks.ask(
            other.iloc[1:, 0], "is a second row, but the file has no time to tell rows apart"
        )
        return other
    blank = other[by].isna().any(axis="columns")
    checks.note_rows("no_key", blank[blank], "had a blank key, and were left out")
    keys = _keys(other := other[~blank], other, by, formats)[1]
    if keys.has_duplicates:
        again = int(keys.duplicated().argmax())
        raise checks.error(
            f"rows {other.index[keys.isin([keys[again]]).argmax()]} and {other.index[again]} both "
            f"have {key_of(other, again, by)}. {advice}"
        )
    return other


def matches(
    table: pd.DataFrame, other: pd.DataFrame, by: list[str], formats: Mapping[str, Format]
) -> Ints:
    """The position in `other`, whose keys are unique, of each row's key; or -1."""
    if not by or other.empty:
        return np.full(len(table), len(other) - 1)
    own, keys = _keys(table, other, by, formats)
    return keys.get_indexer(own)


def key_of(table: pd.DataFrame, at: int, by: list[str]) -> str:
    return " and ".join(f"{name} {as_text(table[name].iloc[[at]]).iloc[0]!r}" for name in by)


def _keys(
    table: pd.DataFrame, other: pd.DataFrame, by: list[str], formats: Mapping[str, Format]
) -> list[pd.MultiIndex]:
    pairs = [_comparable(table[name], other[name], formats[name]) for name in by]
    return [pd.MultiIndex.from_arrays(side) for side in zip(*pairs, strict=True)]


def _comparable(own: pd.Series, other: pd.Series, theirs: Format) -> tuple[np.ndarray, ...]:
    """Each column has its own format, so one may hold as labels what the other holds as numbers."""
    if own.dtype.kind == other.dtype.kind == "M":
        return tuple(each.dt.tz_localize(None).dt.as_unit("us").to_numpy() for each in (own, other))
    if own.dtype.kind == other.dtype.kind == "f":
        return own.to_numpy(), other.to_numpy()
    keep_case = isinstance(theirs, LabelFormat) and theirs.keep_case
    # A column that was read as numbers has lost any zeros in front.
    numeric = "f" in (own.dtype.kind, other.dtype.kind)

    def keys(column: pd.Series) -> np.ndarray:
        codes, values = pd.factorize(column)
        text = as_text(pd.Series(np.asarray(values)).infer_objects())
        text = text.str.replace(r"^0+(\d)", r"\1", regex=True) if numeric else text
        return np.array([*(label_key(each, keep_case) for each in text), None], object)[codes]

    return keys(own), keys(other)
