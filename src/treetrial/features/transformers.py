"""A transformer names the features that it can make of some rows, each with a function to make it.

So only the features that are wanted are worked out.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from treetrial.config.study import FeatureSettings
from treetrial.data.formats.labels import label_key

type Features = Iterator[tuple[str, Callable[[], Any]]]
type Transformer = Callable[[Any], Features]  # of a Context, or of a task's own kind of one


class Context:
    """All that may be known of some rows when they are predicted."""

    def __init__(self, rows: pd.DataFrame, study: FeatureSettings) -> None:
        self.rows, self.study, self._shared = rows, study, dict[Hashable, Any]()

    def once[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """For work that several features share."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]

    def column(self, name: str) -> Any:
        return self.rows[name].array


def make_columns(
    transformers: Sequence[Transformer], context: Context, wanted: Callable[[str], bool]
) -> dict[str, pd.Series]:
    offered = dict(feature for each in transformers for feature in each(context))
    made = (
        pd.Series(make(), context.rows.index, name=name, copy=False)
        for name, make in offered.items()
        if wanted(name)
    )
    return {each.name: each.astype(float) if each.dtype.kind in "iub" else each for each in made}


def free_columns(names: list[str], study: FeatureSettings) -> list[str]:
    """The columns with no other job, sorted by name so that a file's order changes nothing."""
    taken = {name for _, name in study.roles}
    listed = sorted(names, key=label_key) if study.features is None else study.features
    return [name for name in dict.fromkeys(listed) if name not in taken]


def own_columns(context: Context) -> Features:
    for name in free_columns(list(context.rows), context.study):
        yield name, partial(context.column, name)
