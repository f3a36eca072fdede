"""Dividing a node's rows between its children, in place and in their order."""

from collections.abc import Callable
from typing import Any

import numpy as np

from treetrial.arrays import Ints
from treetrial.compiling import helper
from treetrial.trees.runtime.intrinsics import partition_vector, vector_size
from treetrial.trees.runtime.vectors import copy


def partition_by(side_of: Callable[[Any, Any], int]) -> Callable[[Any, Ints, Ints], int]:
    """A helper that moves the items with `side_of(rule, item) == 1` to the front, and counts them."""

    def partition(rule: Any, items: Ints, spare: Ints) -> int:
        lanes, done, left = vector_size(items), 0, 0
        while 0 < lanes <= len(items) - done:
            sides = 0
            for i in range(lanes - 1, -1, -1):
                sides = 2 * sides + side_of(rule, items[np.uint64(done + i)])
            left += partition_vector(items, done, sides, left, spare, done - left)
            done += lanes
        # No branch: each item is written to both sides, and one side keeps it.
        for i in range(done, len(items)):
            item = items[np.uint64(i)]
            items[np.uint64(left)] = spare[np.uint64(i - left)] = item
            left += side_of(rule, item)
        copy(spare[: len(items) - left], items[left:])
        return left

    # Numba names compiled code after this, so each rule needs its own.
    partition.__qualname__ = f"partition_by_{side_of.__name__}"
    return helper(partition)
