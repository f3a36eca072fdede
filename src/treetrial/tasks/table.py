"""From a typed table to a dataset: the split, classes and encoding."""

import pandas as pd

from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.classes import find_classes, in_learnt_classes
from treetrial.data.formats.labels import fold
from treetrial.data.identifiers import is_identifier
from treetrial.data.maturity import mature_rows, maturing
from treetrial.data.splits import groups_of, split_rows
from treetrial.features.dataset import Dataset
from treetrial.features.encoding import encode_features, learn_feature

MANY_DUPLICATES = 0.5


def build_dataset(
    table: pd.DataFrame, study: FeatureSettings, checks: Checks, truth: pd.Series | None = None
) -> Dataset:
    """`truth` is a generator's true probability or mean of its own target, row for row."""
    free = [
        name for name in free_columns(list(table), study) if may_teach(table[name], study, checks)
    ]
    columns, references = [table[name] for name in free], table[[]]
    target = table[study.target]
    checks.set_aside("no_target", target[target.isna()], "having no known target")
    usable = target.notna()
    if study.label_delay:
        usable &= mature_rows(table, study, checks)
    parts = split_rows(table[usable], study, checks)
    history = parts[parts == "history"].rename(study.split.column)
    checks.set_aside("history", history, "being marked as history, which only a forecast uses")
    parts = parts[~parts.isin(["history", "aside"])]
    if classify := study.task == "classification":
        parts = in_learnt_classes(target[parts.index], parts, checks)
    target, classes = target[parts.index], None
    if classify:
        classes = find_classes(target, parts, study.positive, checks)
        target = target.cat.set_categories(classes.names).cat.codes.astype("int64")
    if truth is not None:
        references["oracle"] = 1 - truth if classes and classes.names[1] == "0" else truth

    if study.time:
        references["time"] = table[study.time]
    if study.label_delay:
        references["matures"] = maturing(table[study.time], study)
    if study.current:
        references["current"] = _present_scores(table[study.current], parts, checks)
    if study.split.group:
        references["group"] = groups_of(table, study.split.group)

    kept = [column[parts.index] for column in columns]
    encoded, features = encode_features(kept, parts == "train", checks)
    rows = pd.DataFrame({"split": parts, "target": target}).join(
        [encoded, references.loc[parts.index]]
    )
    encoded = encoded.filter(regex="^f")
    if classes and encoded[:10_000].duplicated().mean() > MANY_DUPLICATES:
        rows["twins"] = pd.util.hash_pandas_object(encoded, index=False)
    return Dataset(rows, features, classes)


def _present_scores(column: pd.Series, parts: pd.Series, checks: Checks) -> pd.Series:
    if column.dtype == float:
        return column
    return learn_feature(column[parts.index], parts == "train").encode(column, checks)


def free_columns(names: list[str], study: FeatureSettings) -> list[str]:
    """The columns with no other job, sorted by name so that a file's order changes nothing."""
    taken = {name for _, name in study.roles}
    listed = sorted(names, key=fold) if study.features is None else study.features
    return [name for name in dict.fromkeys(listed) if name not in taken]


def may_teach(column: pd.Series, study: FeatureSettings, checks: Checks) -> bool:
    if column.name in [*study.keep, *(study.features or [])] or not is_identifier(column):
        return True
    checks.note(
        "leak_identifier",
        column.name,
        f"{column.name} looks like a row counter or a unique id, so it was not used as a feature. "
        "Name it under 'id', or under 'keep' to use it anyway",
    )
    return False
