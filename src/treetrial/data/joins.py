"""Lookup tables: each row of the study's table takes the columns of the one row that has its key."""

from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from treetrial.config.sections import Join
from treetrial.data.checks import Checks
from treetrial.data.formats.cells import as_text
from treetrial.data.formats.inference import Format
from treetrial.data.formats.labels import LabelFormat, label_key


class Lookup(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    by: list[str]
    formats: dict[str, Format]  # of the lookup file's own columns, its keys among them
    columns: dict[str, str]  # each added column's name in that file

    @classmethod
    def of(cls, join: Join, formats: dict[str, Format], taken: list[str]) -> Self:
        """A column whose name the table already has takes that of its file too."""
        clashes, file = set(map(label_key, taken)), Path(join.data).name.partition(".")[0]
        columns = {
            f"{name} ({file})" if label_key(name) in clashes else name: name
            for name in formats
            if name not in join.by
        }
        return cls(by=join.by, formats=formats, columns=columns)

    def with_columns_of(self, other: Self) -> Self:
        known = set(map(label_key, self.formats))
        new = {n: source for n, source in other.columns.items() if label_key(source) not in known}
        formats = {source: other.formats[source] for source in new.values()}
        return type(self)(by=self.by, formats=self.formats | formats, columns=self.columns | new)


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
    added = {
        name: other[own].array.take(at, allow_fill=True) for name, own in lookup.columns.items()
    }
    return pd.concat([table, pd.DataFrame(added, table.index)], axis="columns")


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
