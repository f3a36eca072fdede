"""Encode once: safe names, one column order and one list of levels, frozen on training rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from treetrial.data.checks import Checks
from treetrial.errors import listing

EPOCH = pd.Timestamp("1970-01-01")
# Beyond this ratio of size to range, single precision would blur neighbouring values.
FAR_FROM_ZERO = 1e3
MOST_LEVELS = 1_000_000
REFIT = "refit_"
RELATIVE = "relative"  # the family of the features that are other forecasts of the target


@dataclass(frozen=True)
class Feature:
    name: str
    levels: list[str] | None = None  # of a category, in the train rows
    offset: float = 0.0
    later_levels: list[str] = field(default_factory=list)  # in the other labelled rows alone
    direction: int = 0  # in which alone it may move the prediction
    family: str = ""  # of one that a table derives
    sources: list[str] = field(default_factory=list)  # the columns that it is derived from
    in_row: bool = True  # False if it is learnt from labels, and so differs between folds

    def with_later_levels(self) -> Self:
        if not self.later_levels:
            return self
        return replace(self, levels=[*(self.levels or ()), *self.later_levels], later_levels=[])

    def encode(self, column: pd.Series, checks: Checks) -> pd.Series:
        if self.levels is None:
            return _as_number(column) - self.offset if self.offset else _as_number(column)
        values = column.cat.set_categories(self.levels)
        unseen = column[column.notna() & values.isna()]
        named = listing(map(repr, unseen.unique()[:3]))
        what = f"had an unseen level, such as {named}, read as missing"
        checks.note_rows("unseen_levels", unseen, what)
        return values


def _as_number(column: pd.Series) -> pd.Series:
    return (column - EPOCH) / pd.Timedelta(days=1) if column.dtype.kind == "M" else column


def _levels(column: pd.Series) -> pd.Index:
    return column.cat.remove_unused_categories().cat.categories


def learn_feature(column: pd.Series, is_training: pd.Series) -> Feature:
    name, training = str(column.name), column[is_training]
    if column.dtype == "category":
        later = _levels(column).difference(levels := _levels(training), sort=False)
        return Feature(name, list(levels), later_levels=list(later))
    return Feature(name, offset=offset_of(*_as_number(training).agg(["min", "max"])))


def offset_of(low: float, high: float) -> float:
    """What to subtract from values in this range before they are held in single precision."""
    return float(low) if abs(low) > FAR_FROM_ZERO * (high - low) else 0.0


def is_constant(column: pd.Series) -> bool:
    return column[:100].nunique(dropna=False) == 1 and column.nunique(dropna=False) == 1


def encode_features(
    columns: Iterable[pd.Series], training: pd.Series, checks: Checks, allow_none: bool = False
) -> tuple[pd.DataFrame, list[Feature]]:
    """Numbers first, then categories, as f0, f1, ... A column that never varies is left out.

    A category with levels that the train rows lack comes again for the refit, as refit_f1, say.
    """
    encoded: dict[str, pd.Series] = {}
    features: list[Feature] = []
    for column in sorted(columns, key=lambda column: column.dtype == "category"):
        if is_constant(column[training]):
            checks.note("constant", column.name, "Left out: it is the same in every train row")
            continue
        if column.dtype == "category" and (count := column[training].nunique()) > MOST_LEVELS:
            raise checks.error(
                f"column {column.name!r} has {count:,} levels; the limit is {MOST_LEVELS:,}. List "
                "it under 'ignore'"
            )
        feature, name = learn_feature(column, training), f"f{len(features)}"
        features.append(feature)
        encoded[name] = feature.encode(column, checks)
        if feature.later_levels:
            encoded[REFIT + name] = feature.with_later_levels().encode(column, checks)
    if not (features or allow_none):
        raise checks.error(
            "no column is left to learn from, once ids and constant columns are left out"
        )
    return pd.DataFrame(encoded, copy=False), features
