"""Lookup tables: each row of the study's table takes the columns of the one row that has its key."""

from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from treetrial.data.checks import Checks
from treetrial.data.formats.cells import as_text
from treetrial.data.formats.inference import Format
from treetrial.data.formats.labels import LabelFormat, label_key


class Lookup(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    by: list[str]
    formats: dict[str, Format]  # of its keys, and of the columns that it adds
    sources: dict[str, str]  # the file's own name for each of those

    @property
    def columns(self) -> list[str]:
        return [name for name in self.formats if name not in self.by]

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
    blank = other[lookup.by].isna().any(axis="columns")
    of_other.note_rows("no_key", blank[blank], "had a blank key, and were left out")
    other, file = other[~blank], Path(of_other.file).name
    pairs = [_comparable(table[name], other[name], lookup.formats[name]) for name in lookup.by]
    own, keys = (pd.MultiIndex.from_arrays(side) for side in zip(*pairs, strict=True))
    if keys.has_duplicates:
        again = int(keys.duplicated().argmax())
        raise of_other.error(
            f"rows {other.index[keys.isin([keys[again]]).argmax()]} and {other.index[again]} both "
            f"have {_key_of(other, again, lookup)}, so the join would multiply rows. Keep one row "
            "for each key, or add a column to 'by'"
        )
    at = keys.get_indexer(own)
    if must_match and (at < 0).all():
        example = _key_of(table, 0, lookup)
        raise checks.error(f"no row matches one of {file}; row {table.index[0]} has {example}")
    unmatched = table[lookup.by[0]][at < 0].rename(", ".join(lookup.by))
    checks.note_rows("unmatched", unmatched, f"matched nothing in {file}")
    for note in of_other.notes:
        checks.note(note["check"], note["column"], f"{file}: {note['message']}")
    taken = {name: other[name].array.take(at, allow_fill=True) for name in lookup.columns}
    added = pd.DataFrame(taken, table.index)
    for name, column in added.items():
        spoilt = np.isin(at, np.flatnonzero(~of_other.not_refused(other[name])))
        checks.refuse(column[spoilt], f"stands for one that could not be read in {file}")
    return pd.concat([table, added], axis="columns")


def _key_of(table: pd.DataFrame, at: int, lookup: Lookup) -> str:
    return " and ".join(
        f"{name} {as_text(table[name][at : at + 1]).iloc[0]!r}" for name in lookup.by
    )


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
