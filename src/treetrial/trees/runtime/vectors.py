"""Small loops that the compiler turns into vector instructions."""

import math
from typing import Any

import numpy as np

from treetrial.arrays import Floats
from treetrial.compiling import helper, inlined, reduction

CACHE_LINE = 64
_MAGNITUDE, _INFINITY = 2**63 - 1, 0x7FF << 52  # in the bits of a double
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_LOG_SERIES = tuple(2 / power for power in range(19, 0, -2))
_LN2_HIGH, _LN2_LOW = 0.693359375, -2.1219444005469058e-4


def aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """An empty array that starts a cache line, so that no vector or short row straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)


@inlined
def exp(x: float) -> float:
    """2^k e^r, with r small enough for a series. The C library's exp cannot be vectorised."""
    x = min(max(x, -700.0), 700.0)
    k = np.rint(x * (1 / math.log(2)))
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * r + coefficient
    return series * np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64)


@inlined
def log(x: float) -> float:
    """k ln 2 + 2 artanh((m - 1) / (m + 1)), for positive x = 2^k m with m near 1."""
    bits = np.float64(x).view(np.int64)
    k = (bits - 0x3FE6A09E667F3BCD) >> 52
    m = np.int64(bits - (k << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    series = 0.0
    for coefficient in _LOG_SERIES:
        series = series * (s * s) + coefficient
    return np.int32(k) * math.log(2) + s * series


@inlined
def _in_order(bits: Any) -> Any:
    """A double's bits as an integer that sorts as the double does, and back again."""
    return bits ^ ((bits >> 63) & _MAGNITUDE)


@helper
def maximum(values: Floats) -> float:
    """Compares the bits as integers, because a maximum of doubles is not vectorised."""
    top = _in_order(np.float64(-np.inf).view(np.int64))
    for i in range(len(values)):
        top = max(top, _in_order(np.float64(values[i]).view(np.int64)))
    return np.int64(_in_order(top)).view(np.float64)


@reduction
def total(values: Floats) -> float:
    result = 0.0
    for i in range(len(values)):
        result += values[i]
    return result


@inlined
def has_infinity(values: Floats) -> bool:
    nearest: Any = _MAGNITUDE
    for i in range(len(values)):
        nearest = min(nearest, (np.float64(values[i]).view(np.int64) & _MAGNITUDE) ^ _INFINITY)
    return nearest == 0


@helper
def find_at_least(values: Floats, floor: float, last: bool) -> int:
    """The first, or last, place where the value reaches `floor`. There must be one."""
    sign, best = 1 if last else -1, -len(values)
    for i in range(len(values)):
        best = max(best, sign * i if values[i] >= floor else -len(values))
    return sign * best


@helper
def copy(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@helper
def fill(target: Floats, value: float) -> None:
    for i in range(len(target)):
        target[i] = value
