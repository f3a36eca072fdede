"""Which rows train, which validate and which test."""

import numpy as np
import pandas as pd

from treetrial.streams import stream
from treetrial.study import FeatureSettings, Split
from treetrial.tables.checks import Checks
from treetrial.tables.labels import fold

PARTS = ("train", "valid", "test")
SPELLINGS = {"training": "train", "validation": "valid", "val": "valid", "testing": "test"}


def split_rows(table: pd.DataFrame, study: FeatureSettings, checks: Checks) -> pd.Series:
    """`train`, `valid` or `test` for each row, or `history` for one that only feeds lags."""
    if study.split.column:
        parts = _from_column(table[study.split.column], checks)
        if study.time:
            _require_forward(parts, table[study.time], checks)
    elif study.time:
        parts = _forward(table[study.time], study.split)
    else:
        classify = study.task == "classification"
        strata = table[study.target] if classify else pd.Series(0, index=table.index)
        parts = _stratified(strata, study.split, study.seed)
    for part in PARTS:
        if not (parts == part).any():
            raise checks.error(f"the split leaves no {part} rows, of {len(table):,} with a target")
    return parts


def _from_column(labels: pd.Series, checks: Checks) -> pd.Series:
    parts = labels.map(lambda text: SPELLINGS.get(fold(text), fold(text)), na_action="ignore")
    checks.refuse(labels[~parts.isin([*PARTS, "history"])], "is not train, valid, test or history")
    return parts.astype("str")


def _require_forward(parts: pd.Series, times: pd.Series, checks: Checks) -> None:
    for earlier, later in ("train", "valid"), ("valid", "test"):
        checks.refuse(
            times[(parts == later) & (times <= times[parts == earlier].max())],
            f"is the time of a {later} row, yet is not after every {earlier} row. With 'time', "
            "a split must run forward",
        )


def _by_share(share_before: pd.Series, split: Split) -> pd.Series:
    cuts = [1 - split.valid - split.test, 1 - split.test]
    part = np.searchsorted(cuts, share_before, side="right")
    return pd.Series(np.array(PARTS)[part], index=share_before.index, dtype="str")


def _forward(times: pd.Series, split: Split) -> pd.Series:
    # Rows that share a time share a rank, and so a side.
    return _by_share((times.rank() - 0.5) / len(times), split)


def _stratified(strata: pd.Series, split: Split, seed: int) -> pd.Series:
    # The draw belongs to the row, so renaming the classes moves nothing.
    draws = pd.Series(stream(seed, "split").random(len(strata)), index=strata.index).groupby(strata)
    return _by_share((draws.rank(method="first") - 0.5) / draws.transform("size"), split)
