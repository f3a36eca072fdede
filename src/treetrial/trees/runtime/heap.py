"""A priority queue in fixed arrays. The highest key comes first, then the lowest item."""

from typing import NamedTuple

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, inlined


class Heap(NamedTuple):
    keys: Floats
    items: Ints
    size: Ints  # one number; set it to 0 to empty the heap


def new_heap(capacity: int) -> Heap:
    return Heap(np.empty(capacity), np.empty(capacity, np.int64), np.zeros(1, np.int64))


@inlined
def _before(key: float, item: int, other_key: float, other_item: int) -> bool:
    return (key > other_key) | ((key == other_key) & (item < other_item))


@helper
def push(heap: Heap, key: float, item: int) -> None:
    keys, items, at = heap.keys, heap.items, heap.size[0]
    heap.size[0] += 1
    while at > 0 and _before(key, item, keys[(at - 1) >> 1], items[(at - 1) >> 1]):
        keys[at], items[at] = keys[(at - 1) >> 1], items[(at - 1) >> 1]
        at = (at - 1) >> 1
    keys[at], items[at] = key, item


@helper
def pop(heap: Heap) -> int:
    heap.size[0] -= 1
    keys, items, size = heap.keys, heap.items, heap.size[0]
    first, key, item = items[0], keys[size], items[size]
    at, child = 0, 1
    while child < size:
        # The slot past the end still holds the moving item, so it is safe to compare.
        child += _before(keys[child + 1], items[child + 1], keys[child], items[child])
        if not _before(keys[child], items[child], key, item):
            break
        keys[at], items[at] = keys[child], items[child]
        at, child = child, 2 * child + 1
    keys[at], items[at] = key, item
    return first
