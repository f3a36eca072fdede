"""How OrderedGBDT turns categories into numbers."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.learners.common.base import Dataset
from treetrial.learners.common.columns import Columns
from treetrial.learners.common.saving import storable
from treetrial.trees.symmetric.target_statistics import ordered_statistics


def _keys(X: Floats, sources: list[int]) -> Ints:
    """One number for each level, or pair of levels. Missing is a level."""
    keys = np.zeros(len(X), np.int64)
    for source in sources:
        keys = keys << 31 | np.fmax(X[:, source] + 1, 0).astype(np.int64)
    return keys


@storable
@dataclass(frozen=True)
class Lookup:
    """The numbers that stand for one category, or one pair of them, in new rows."""

    sources: list[int]
    names: list[str]
    keys: Ints
    table: Floats  # a row for each key, and a last one for any other

    def apply(self, X: Floats) -> Floats:
        keys = _keys(X, self.sources)
        at = self.keys.searchsorted(keys)
        return self.table[np.where(self.keys.take(at, mode="clip") == keys, at, -1)]

    def for_every_level(self, n_levels: Ints) -> Floats:
        """Each of its numbers, with an axis for each source, on which missing comes first."""
        shape = n_levels[self.sources] + 1
        codes = np.indices(shape.tolist()).reshape(len(shape), -1).T - 1.0
        return replace(self, sources=list(range(len(shape)))).apply(codes).T.reshape(-1, *shape)


@storable
@dataclass(frozen=True)
class TargetEncoding:
    numbers: list[int]
    lookups: list[Lookup]

    def apply(self, X: Floats) -> Floats:
        encoded = [each.apply(X) for each in self.lookups]
        return np.hstack([X[:, self.numbers], *encoded]) if encoded else X

    def columns(self, original: Columns) -> Columns:
        names = [original.names[at] for at in self.numbers]
        names += [name for each in self.lookups for name in each.names]
        return Columns(names, [None] * len(names))

    def is_valid(self, original: Columns) -> bool:
        """Whether `apply` stays in bounds, and makes as many columns as `columns` names."""
        return self.numbers == np.flatnonzero(original.n_levels == 0).tolist() and (
            bool(self.lookups) == original.n_levels.any()
            and all(
                original.n_levels[each.sources].all()
                and each.keys.shape == (len(each.table) - 1,) != (0,)
                and each.table.shape[1:] == (len(each.names),)
                and each.table.dtype == float
                for each in self.lookups
            )
        )

    def sources(self) -> list[list[int]]:
        """The original columns behind each encoded one."""
        encoded = [each.sources for each in self.lookups for _ in each.names]
        return [[at] for at in self.numbers] + encoded


def encode(
    data: Dataset,
    columns: Columns,
    targets: dict[str, Floats],
    one_hot: int,
    max_pairs: int,
    strength: float,
) -> tuple[TargetEncoding, Floats]:
    """The encoding for new rows, and the training rows' own, in which each sees only earlier rows."""
    n_levels = columns.n_levels
    numbers = np.flatnonzero(n_levels == 0).tolist()
    categories = sorted(np.flatnonzero(n_levels).tolist(), key=lambda at: -n_levels[at])
    # Pairs of the categories with the most levels, which a shallow tree could not combine by itself.
    crossed = sorted(
        combinations([at for at in categories if n_levels[at] > one_hot], 2),
        key=lambda pair: -n_levels[list(pair)].prod(),
    )
    lookups, encoded = [], [data.X[:, numbers]]
    for sources in [[at] for at in categories] + [list(pair) for pair in crossed[:max_pairs]]:
        keys, levels = np.unique(_keys(data.X, sources), return_inverse=True)
        name = " & ".join(columns.names[at] for at in sources)
        if len(sources) == 1 and n_levels[sources[0]] <= one_hot:
            words = ["missing", *(columns.levels[sources[0]] or [])]
            names = [f"[{name} is {words[key]}]" for key in keys]
            table = np.eye(len(keys) + 1, len(keys))
            values = table[levels]
        else:
            # Weights are scaled to a mean of 1, so that the prior is worth `strength` rows.
            weights = data.weights / data.weights.mean()
            found = [ordered_statistics(levels, y, weights, strength) for y in targets.values()]
            counts = np.bincount(levels, minlength=len(keys) + 1)
            names = [f"{statistic}({name})" for statistic in (*targets, "others")]
            # A training row counts the other rows of its level, as a new row does.
            values = np.column_stack([*(each for each, _ in found), counts[levels] - 1])
            table = np.column_stack([*(each for _, each in found), counts])
        lookups.append(Lookup(sources, names, keys, table))
        encoded.append(values)
    return TargetEncoding(numbers, lookups), np.hstack(encoded) if lookups else data.X
