"""Dividing a node's rows between its children, in place and in their order."""

from collections.abc import Callable
from typing import Any

import numpy as np

from treetrial.arrays import Ints
from treetrial.compiling import helper
from treetrial.trees.runtime.intrinsics import deal, hand_size
from treetrial.trees.runtime.vectors import copy


def partition_by(side_of: Callable[[Any, Any], int]) -> Callable[[Any, Ints, Ints], int]:
    """A helper that moves the items with `side_of(rule, item) == 1` to the front, and counts them."""

    def partition(rule: Any, items: Ints, spare: Ints) -> int:
        hand, dealt, left = hand_size(items), 0, 0
        while 0 < hand <= len(items) - dealt:
            sides = 0
            for i in range(hand - 1, -1, -1):
                sides = 2 * sides + side_of(rule, items[np.uint64(dealt + i)])
            left += deal(items, dealt, sides, left, spare, dealt - left)
            dealt += hand
        # No branch: each item is written to both sides, and one side keeps it.
        for i in range(dealt, len(items)):
            item = items[np.uint64(i)]
            items[np.uint64(left)] = spare[np.uint64(i - left)] = item
            left += side_of(rule, item)
        copy(spare[: len(items) - left], items[left:])
        return left

    # Numba names compiled code by this.
    partition.__qualname__ = f"partition_by_{side_of.__name__}"
    return helper(partition)
