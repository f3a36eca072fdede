"""Choosing the rows and features that one tree sees."""

import math

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, kernel


def feature_count(max_features: float | str | None, columns: int) -> int:
    """A count, a share, "sqrt" or "log2", as a number of columns."""
    if max_features is None:
        return columns
    if isinstance(max_features, str):
        return max(1, int({"sqrt": math.sqrt, "log2": math.log2}[max_features](columns)))
    if isinstance(max_features, int | np.integer):
        return min(int(max_features), columns)
    return max(1, int(max_features * columns))


def sample_indices(random: np.random.Generator, count: int, of: int) -> Ints | None:
    """`count` random numbers below `of`, in order and without repeats. None stands for all of them."""
    if count >= of:
        return None
    chosen = np.empty(max(1, count) + 1, np.int64)
    _choose(random.integers(2**64, size=1, dtype=np.uint64), of, chosen)
    return chosen[:-1]


@kernel
def _choose(state: Ints, of: int, chosen: Ints) -> None:
    """Knuth's Algorithm S: each number is taken with chance (still wanted) / (still to come)."""
    wanted, taken = len(chosen) - 1, 0
    for number in range(of):
        chosen[np.uint64(taken)] = number
        taken += random_below(state, of - number) < wanted - taken


def goss_sample(random: np.random.Generator, grad_hess: Floats, top: float, other: float) -> Ints:
    """GOSS: the `top` share of rows by gradient size, and an `other` share drawn from the rest.

    The drawn rows' gradients and hessians are scaled up in place, to stand for those left out.
    """
    size = np.abs(grad_hess[..., 0]).sum(axis=0)
    n_small = len(size) - max(1, round(top * len(size)))
    # Rows are shuffled first, so that among equal gradients the order of the file plays no part.
    shuffled = random.permutation(len(size))
    by_size = shuffled[np.argpartition(size[shuffled], n_small)]
    drawn = random.choice(by_size[:n_small], min(n_small, round(other * len(size))), replace=False)
    grad_hess[:, drawn] *= n_small / max(1, len(drawn))
    return np.sort(np.concatenate([by_size[n_small:], drawn]))


@helper
def random_below(state: Ints, bound: int) -> int:
    """The next number of a SplitMix64 stream. Threads with the same state draw alike."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(((z >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))  # type: ignore[return-value]
