"""From labels to class numbers. Of two classes, the positive one is class 1."""

from dataclasses import dataclass

import pandas as pd

from treetrial.data.checks import Checks
from treetrial.data.formats.labels import TRUTH, label_key
from treetrial.data.splits import PARTS
from treetrial.errors import listing, suggest

MOST_CLASSES = 100


@dataclass(frozen=True)
class Classes:
    names: list[str]
    positive: int | None


def find_classes(
    labels: pd.Series, parts: pd.Series, positive: str | None, checks: Checks
) -> Classes:
    where = f"column {labels.name!r}"
    if (count := labels.nunique()) > MOST_CLASSES:
        raise checks.error(
            f"{where} has {count:,} classes; the limit is {MOST_CLASSES}. For a quantity, "
            "use 'task: regression'"
        )
    for part in PARTS:
        if len(present := labels[parts == part].unique()) == 1:
            raise checks.error(
                f"{where}: every {part} row is {present[0]!r}. Each of train, valid and test "
                "needs two classes: add rows of the rare class, or change 'split'"
            )
    counts = labels[parts == "train"].cat.remove_unused_categories().value_counts(sort=False)
    names = list(counts.index)
    chosen = _named(positive or "1", names)
    if positive is not None and chosen is None:
        raise checks.error(
            f"{where} has no {positive!r}, which 'positive' names. {suggest(positive, names)}"
        )
    if len(names) > 2:
        return Classes(names, None if positive is None else names.index(str(chosen)))
    chosen = chosen or counts.iloc[::-1].idxmin()
    checks.note("positive", labels.name, f"Probabilities and alerts are for the class {chosen!r}")
    return Classes(sorted(names, key=lambda name: name == chosen), 1)


def _named(label: str, names: list[str]) -> str | None:
    """The class that a label names. Between two truth values, true, yes and 1 are the same."""
    truths = [TRUTH.get(label_key(name)) for name in names]
    alike = [name for name in names if label_key(name) == label_key(label)]
    if not alike and set(truths) == {0, 1} and label_key(label) in TRUTH:
        return names[truths.index(TRUTH[label_key(label)])]
    return label if label in names else next(iter(alike), None)


def in_learnt_classes(labels: pd.Series, parts: pd.Series, checks: Checks) -> pd.Series:
    """The parts of the rows whose class a model could predict: one that some train row has."""
    learnt = labels[parts == "train"].unique()
    if len(learnt) < 2 or labels.nunique() > MOST_CLASSES:
        return parts
    new = labels[~labels.isin(learnt)]
    reason = f"having a class that no train row has ({listing(new.unique())})"
    checks.set_aside("new_class", new, reason)
    return parts.drop(index=new.index)
