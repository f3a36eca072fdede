"""From labels to class numbers. Of two classes, the positive one is class 1."""

from dataclasses import dataclass

import pandas as pd

from treetrial.errors import listing, suggest
from treetrial.tables.checks import Checks
from treetrial.tables.labels import fold
from treetrial.tables.splits import PARTS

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
    checks.refuse(labels[~labels.isin(names)], f"is in no train row; those hold {listing(names)}")
    by_key = {fold(name): name for name in names}
    if positive is not None and fold(positive) not in by_key:
        raise checks.error(
            f"{where} has no {positive!r}, which 'positive' names. {suggest(positive, names)}"
        )
    if len(names) > 2:
        return Classes(names, None if positive is None else names.index(by_key[fold(positive)]))
    rarer = counts.iloc[::-1].idxmin()
    chosen = by_key.get("1" if positive is None else fold(positive), rarer)
    return Classes(sorted(names, key=lambda name: name == chosen), 1)
