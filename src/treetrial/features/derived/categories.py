"""How common each level of a many-level category is, and how far its target is from the average."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.data.identifiers import looks_like_codes
from treetrial.features.derived.cross_fitting import CrossFitted, Design

FEWEST_LEVELS, MOST_COLUMNS = 16, 8
STRENGTHS = 1, 1000  # the least and the most rows that the average can count for


def many_level_columns(rows: pd.DataFrame) -> list[str]:
    """Labels, and numbers that look like codes. Those with the most levels come first."""
    coded = [n for n in rows if rows[n].dtype == "category" or looks_like_codes(rows[n])]
    sizes = rows[coded].nunique()
    return sizes[sizes >= FEWEST_LEVELS].astype(int).nlargest(MOST_COLUMNS).index.tolist()


class LevelStatistics(CrossFitted):
    family: ClassVar = "categories"
    generalises: ClassVar = False
    kind: Literal["levels"] = "levels"
    levels: list[str] | list[float]

    @classmethod
    def of(cls, column: pd.Series, targets: list[str]) -> Self:
        name = str(column.name)
        names = [f"share of rows with this {name}"]
        names += [f"mean {target} of this {name}, against all rows" for target in targets]
        return cls(columns=[name], names=names, levels=column.dropna().unique().tolist())

    def _terms(self, values: pd.Index) -> Any:
        """A blank or unseen value has no term, and so counts as average."""
        from scipy import sparse

        at = pd.Index(self.levels).get_indexer(values)
        known, shape = np.flatnonzero(at >= 0), (len(values), len(self.levels))
        return sparse.csr_array((np.ones(len(known), np.float32), (known, at[known])), shape)

    def _learn(self, design: Design, targets: Floats) -> Floats:
        def by_level(values: Floats | None) -> Floats:
            return design.terms.T @ np.bincount(design.codes, values, design.terms.shape[0])

        counts = by_level(None)
        means = [_shrunk(by_level(y - y.mean()), counts, y.var()) for y in targets.T]
        return np.column_stack([counts / len(targets), *means])


def _shrunk(sums: Floats, counts: Floats, variance: float) -> Floats:
    """Empirical Bayes: the less levels differ beyond chance, the more a rare one is pulled to zero."""
    seen = counts > 0
    beyond_chance = (np.square(sums[seen]) / counts[seen] - variance).sum() / max(counts.sum(), 1)
    strength = (variance - beyond_chance) / beyond_chance if beyond_chance > 0 else np.inf
    return sums / (counts + np.clip(strength, *STRENGTHS))
