"""Sums and means over resampled rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from treetrial.arrays import Floats, Ints, ratio


@dataclass(frozen=True)
class BootstrapWeights:
    """How often each row counts in each resample. The first is the rows as they are."""

    counts: Floats  # resample by unit
    units: Ints  # of each row
    rows: Floats | None = field(default=None, kw_only=True)  # the study's own weight of each

    @classmethod
    def once(cls, rows: int, weights: Floats | None = None) -> BootstrapWeights:
        return cls(np.ones((1, 1)), np.zeros(rows, np.intp), rows=weights)

    def _weighted(self, values: Any) -> Any:
        return values if self.rows is None else self.rows * (1 if values is None else values)

    def totals(self, values: Floats | None = None) -> Floats:
        by_unit = np.bincount(self.units, self._weighted(values), self.counts.shape[1])
        return np.einsum("ru,u->r", self.counts, by_unit)

    def means(self, values: Floats) -> Floats:
        return ratio(self.totals(values), self.totals())

    def totals_by(self, keys: Ints, values: Floats) -> Floats:
        """Resample by key."""
        values = self._weighted(values)
        if self.counts.shape[1] == 1:
            return self.counts * np.bincount(keys, values)
        shape = keys.max() + 1, self.counts.shape[1]
        by_unit = sparse.csr_array((values.astype(float), (keys, self.units)), shape)
        return (by_unit @ self.counts.T).T
