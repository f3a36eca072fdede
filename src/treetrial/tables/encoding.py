"""Encode once: safe names, one column order and one list of levels, frozen on training rows."""

from dataclasses import dataclass

import pandas as pd

from treetrial.errors import listing
from treetrial.tables.checks import Checks
from treetrial.tables.labels import fold, on_levels

EPOCH = pd.Timestamp("1970-01-01")
# Beyond this ratio of size to range, single precision would blur neighbouring values.
FAR_FROM_ZERO = 1e3
MOST_LEVELS = 1_000_000


@dataclass(frozen=True)
class Feature:
    name: str
    levels: list[str] | None = None  # folded, for a category
    offset: float = 0.0

    def encode(self, column: pd.Series, checks: Checks) -> pd.Series:
        if self.levels is None:
            return _as_number(column) - self.offset if self.offset else _as_number(column)
        values = on_levels(column, self.levels)
        unseen = column[column.notna() & values.isna()]
        named = listing(map(repr, unseen.unique()[:3]))
        checks.note_rows(
            "unseen_levels", unseen, f"had an unseen level, such as {named}, read as missing"
        )
        return values


def _as_number(column: pd.Series) -> pd.Series:
    return (column - EPOCH) / pd.Timedelta(days=1) if column.dtype.kind == "M" else column


def learn_feature(training: pd.Series) -> Feature:
    name = str(training.name)
    if training.dtype == "category":
        return Feature(name, sorted(map(fold, training.dropna().unique())))
    return Feature(name, offset=offset_of(*_as_number(training).agg(["min", "max"])))


def offset_of(low: float, high: float) -> float:
    """What to subtract from values in this range before they are held in single precision."""
    return float(low) if abs(low) > FAR_FROM_ZERO * (high - low) else 0.0


def _is_constant(column: pd.Series) -> bool:
    return column[:100].nunique(dropna=False) == 1 and column.nunique(dropna=False) == 1


def encode_features(
    columns: list[pd.Series], training: pd.Series, checks: Checks
) -> tuple[pd.DataFrame, list[Feature]]:
    """Numbers first, then categories, as f0, f1, ... A column that never varies is left out."""
    encoded: dict[str, pd.Series] = {}
    features = []
    for column in sorted(
        {each.name: each for each in columns}.values(),
        key=lambda column: column.dtype == "category",
    ):
        if _is_constant(column[training]):
            checks.note("constant", column.name, "Left out: it is the same in every train row")
            continue
        if column.dtype == "category" and (count := column[training].nunique()) > MOST_LEVELS:
            raise checks.error(
                f"column {column.name!r} has {count:,} levels; the limit is {MOST_LEVELS:,}. List "
                "it under 'ignore'"
            )
        features.append(learn_feature(column[training]))
        encoded[f"f{len(encoded)}"] = features[-1].encode(column, checks)
    if not features:
        raise checks.error(
            "no column is left to learn from, once ids and constant columns are left out"
        )
    return pd.DataFrame(encoded, copy=False), features
