"""Ratios, differences and products of two numbers, which a tree could only follow in many steps."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, ratio
from treetrial.features.derived.base import FittedTransformer
from treetrial.features.transformers import Context, Features

Operation = Literal["divided by", "minus", "times"]
OPERATIONS: dict[Operation, Any] = {"divided by": ratio, "minus": np.subtract, "times": np.multiply}
ALIKE = 5  # A difference means little if one number varies so many times as much as the other.


class Pair(FittedTransformer):
    family: ClassVar = "ratios"
    kind: Literal["pair"] = "pair"
    operation: Operation
    unit: float = 1.0  # the result's usual size

    def __call__(self, context: Context) -> Features:
        yield f" {self.operation} ".join(self.columns), partial(self._tamed, context.rows)

    def result(self, rows: pd.DataFrame) -> Floats:
        with np.errstate(over="ignore"):
            result = OPERATIONS[self.operation](*(rows[name].to_numpy() for name in self.columns))
        return np.where(np.isinf(result), np.nan, result)

    def _tamed(self, rows: pd.DataFrame) -> Floats:
        """Trees see only the order, but a long tail would throw the linear baseline far off."""
        return np.arcsinh(self.result(rows).clip(-1e100, 1e100) / self.unit)


def pairs_of(rows: pd.DataFrame) -> Iterator[Pair]:
    spreads, zeros = rows.std(), (rows == 0).sum()
    # Of each two, the one that is less often zero divides.
    for names in combinations(sorted(rows, key=lambda name: -zeros[name]), 2):
        low, high = sorted(spreads[list(names)])
        for operation in OPERATIONS:
            pair = Pair(columns=list(names), operation=operation)
            sizes = np.abs(pair.result(rows))
            if (sizes > 0).any() and (operation != "minus" or high <= ALIKE * low):
                yield pair.model_copy(
                    update={"unit": max(float(np.median(sizes[sizes > 0])), 1e-100)}
                )
