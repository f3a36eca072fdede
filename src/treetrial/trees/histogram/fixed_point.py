"""Quantized gradients and hessians: integers, so that sums are exact and the same in any order.

A row becomes two 64-bit words. The first is its gradient. The second holds its hessian above a
count of 1, so a single vector addition updates a bin's G, H and number of rows.

The units are powers of two, chosen for each tree so that the sums over all rows just fit. G is
resolved to 2^-61 of the sum of |g|; H to 2^-41 of its sum at a million rows, and 2^-35 at fifty
million. A hessian is never rounded to zero, so an error can only make a step more cautious.
"""

import math
from typing import NamedTuple

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, inlined, reduction
from treetrial.trees.runtime.thread_pool import Worker, barrier, work_range

BLOCK = 1024


class Units(NamedTuple):
    g: float
    h: float
    count_bits: int


def new_block_sums(rows: int) -> Floats:
    return np.empty((-(-rows // BLOCK), 2))


@inlined
def rows_in(packed: int, units: Units) -> int:
    return packed & ((1 << units.count_bits) - 1)


@inlined
def hessian_in(packed: int, units: Units) -> float:
    return (packed >> units.count_bits) * units.h


@reduction
def _magnitudes(flat: Floats) -> tuple[float, float]:
    g = h = 0.0
    for i in range(len(flat) // 2):
        g, h = g + abs(flat[2 * i]), h + flat[2 * i + 1]
    return g, h


@helper
def _unit(whole: float, bits: int) -> float:
    return math.ldexp(1.0, max(math.frexp(whole)[1] - bits, -1000))


@helper
def quantize(worker: Worker, flat: Floats, block_sums: Floats) -> Units:
    """Overwrite g, h, g, h, ... with integers. Fixed blocks make this the same on any threads."""
    low, high = work_range(worker, len(block_sums))
    for block in range(low, high):
        magnitudes = _magnitudes(flat[2 * BLOCK * block : 2 * BLOCK * (block + 1)])
        block_sums[block, 0], block_sums[block, 1] = magnitudes
    barrier(worker)
    g = h = 0.0
    for block in range(len(block_sums)):
        g, h = g + block_sums[block, 0], h + block_sums[block, 1]
    bits = math.frexp(float(len(flat) // 2))[1]
    units = Units(_unit(g, 62), _unit(h, 62 - bits), bits)
    per_g, per_h = 1 / units.g, 1 / units.h
    mine = flat[2 * BLOCK * low : 2 * BLOCK * high]
    for i in range(len(mine) // 2):
        whole_g, whole_h = np.rint(mine[2 * i] * per_g), max(np.rint(mine[2 * i + 1] * per_h), 1.0)
        mine[2 * i] = np.int64(whole_g).view(np.float64)
        mine[2 * i + 1] = np.int64(np.int64(whole_h) << bits | 1).view(np.float64)
    barrier(worker)
    return units


def integer_view(grad_hess: Floats) -> tuple[Floats, Ints]:
    """Two views of the same memory: the floats that `quantize` reads, and the integers it writes."""
    return grad_hess.reshape(-1), grad_hess.view(np.int64)
