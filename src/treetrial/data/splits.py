"""Which rows train, which validate and which test."""

import numpy as np
import pandas as pd

from treetrial.config.sections import Split
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.formats.labels import label_key
from treetrial.data.maturity import label_times
from treetrial.streams import stream

PARTS = ("train", "valid", "test")
SPELLINGS = {"training": "train", "validation": "valid", "val": "valid", "testing": "test"}


def split_rows(table: pd.DataFrame, study: FeatureSettings, checks: Checks) -> pd.Series:
    """Each row's part, or why it has none.

    A `history` row only feeds lags, a `waiting` one has its label too late, and one `aside` is unusable.
    """
    if study.split.column:
        parts = _from_column(table[study.split.column], checks)
        if study.time:
            _require_forward(parts, table[study.time], checks)
        if study.label_delay:
            for part in "test", "valid":
                parts = _wait_for_labels(parts, part, table[study.time], study)
    elif study.label_delay:
        parts = _forward_with_waits(table[study.time], study)
    elif study.time:
        parts = _forward(table[study.time], study.split)
    else:
        strata = table[study.target] if study.has_classes else pd.Series(0, index=table.index)
        parts = _stratified(strata, groups_of(table, study.split.group), study.split, study.seed)
    if study.split.group and (study.split.column or study.time):
        parts = _one_side_each(parts, table[study.split.group], bool(study.split.column), checks)
    waiting = parts[parts == "waiting"].rename(study.time)
    checks.note_rows(
        "waiting", waiting, "serve only the refit: their labels came after the next split began"
    )
    for part in PARTS:
        if not (parts == part).any():
            problem = f"the split leaves no {part} rows, of {len(table):,} with a target"
            raise checks.error(f"{problem}. {_way_out(table, study)}")
    return parts


def _way_out(table: pd.DataFrame, study: FeatureSettings) -> str:
    if study.split.column:
        return f"Column {study.split.column!r} must mark rows as train, valid and test"
    if study.time and (times := table[study.time].nunique()) < len(PARTS):
        advice = "" if study.needs_time else ". Remove 'time' to split at random"
        return f"Column {study.time!r} holds {times} distinct times, and three are needed{advice}"
    if study.label_delay:
        return "Is 'label_delay' too long?"
    if study.split.group and study.time:
        return "Every later row's group has earlier rows too. Remove 'time' or 'split.group'"
    return "More rows, or more groups, are needed"


def _from_column(labels: pd.Series, checks: Checks) -> pd.Series:
    parts = labels.map(
        lambda text: SPELLINGS.get(label_key(text), label_key(text)), na_action="ignore"
    )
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
    parts = _by_share((times.rank() - 0.5) / len(times), split)
    if parts.nunique() == len(PARTS) or (count := times.nunique()) < len(PARTS):
        return parts
    # A few large times can step over a part, so the cuts move until each part has one.
    valid = np.clip(times[parts == "train"].nunique(), 1, count - 2)
    test = np.clip(times[parts != "test"].nunique(), valid + 1, count - 1)
    part = np.digitize(times.rank(method="dense") - 1, [valid, test])
    return pd.Series(np.take(PARTS, part), times.index, "str")


def _wait_for_labels(
    parts: pd.Series, part: str, times: pd.Series, study: FeatureSettings
) -> pd.Series:
    """Earlier rows cannot serve if their labels were still open when this part began."""
    late = label_times(times, study) > times[parts == part].min()
    return parts.mask(late & parts.isin(PARTS[: PARTS.index(part)]), "waiting")


def _forward_with_waits(times: pd.Series, study: FeatureSettings) -> pd.Series:
    """From the end backwards, so that each wait is taken from what is left, not from one part."""
    parts, split = pd.Series("train", times.index, "str"), study.split
    for part, share in ("test", split.test), ("valid", split.valid / (1 - split.test)):
        left = times[parts == "train"]
        parts[left.index[(left.rank() - 0.5) / len(left) >= 1 - share]] = part
        parts = _wait_for_labels(parts, part, times, study)
    return parts


def groups_of(table: pd.DataFrame, column: str | None) -> pd.Series:
    """A number for each row's group, in order of appearance. A row with no group is its own."""
    own = np.arange(len(table))
    codes = pd.factorize(table[column])[0] if column else own
    return pd.Series(pd.factorize(np.where(codes < 0, -1 - own, codes))[0], table.index)


def shares_before(strata: pd.Series, groups: pd.Series, random: np.random.Generator) -> pd.Series:
    """With the groups shuffled, the share of each row's stratum that comes before its group.

    A group belongs to the stratum of its rarest class. The draw belongs to the group, so renaming
    the classes moves nothing.
    """
    rows = pd.DataFrame({"stratum": pd.factorize(strata)[0], "group": groups})
    rows["commonness"] = rows.groupby("stratum")["group"].transform("size")
    rarest_first = rows.sort_values("commonness", kind="stable")
    by_group = rarest_first.groupby("group")["stratum"].agg(["first", "size"])
    shuffled = by_group.iloc[np.argsort(random.random(len(by_group)))]
    sizes = shuffled.groupby("first")["size"]
    return groups.map((sizes.cumsum() - shuffled["size"] / 2) / sizes.transform("sum"))


def _stratified(strata: pd.Series, groups: pd.Series, split: Split, seed: int) -> pd.Series:
    return _by_share(shares_before(strata, groups, stream(seed, "split")), split)


def _one_side_each(parts: pd.Series, groups: pd.Series, given: bool, checks: Checks) -> pd.Series:
    """A group stays on the first side that it is seen on. Its later rows cannot be used."""
    side = parts.map({part: rank for rank, part in enumerate(PARTS)})
    late = side > side.groupby(groups).transform("min")
    if given:
        checks.refuse(groups[late], "is a group on two sides of the split")
    checks.set_aside("group", groups[late], "belonging to a group that is on an earlier side")
    return parts.mask(late, "aside")
