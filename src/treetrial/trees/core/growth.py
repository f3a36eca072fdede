"""Limits on a growing tree, and the order in which its leaves are split."""

from typing import NamedTuple

from treetrial.compiling import inlined

NO_LIMIT = 1 << 30
DEPTH_FIRST, BEST_FIRST, LEVEL_WISE = range(3)


class Limits(NamedTuple):
    max_depth: int
    max_leaves: int
    order: int
    min_rows: int  # in a leaf
    min_weight: float  # in a leaf: total weight, or hessian
    min_gain: float  # a split must gain more than this
    reg_lambda: float
    reg_alpha: float
    min_level_rows: int  # a category's level with fewer rows in the node is not singled out
    unguarded_levels: int  # in the exact search, a category with no more levels may split any way


def limits(
    rows: int,
    *,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    level_wise: bool = False,
    min_rows: int = 1,
    min_weight: float = 0.0,
    min_gain: float = 0.0,
    reg_lambda: float = 0.0,
    reg_alpha: float = 0.0,
    min_level_rows: int = 1,
    unguarded_levels: int = 0,
) -> Limits:
    """Limits in the exact types that kernels are compiled for."""
    depth, min_rows = min(max_depth or NO_LIMIT, NO_LIMIT), min(min_rows, NO_LIMIT)
    possible = max(1, min(rows // min_rows, 2 ** min(depth, 30)))
    leaves = min(max_leaves or possible, possible)
    # With no limit on leaves the order cannot matter, and depth-first keeps the cache warm.
    order = DEPTH_FIRST if leaves == possible else LEVEL_WISE if level_wise else BEST_FIRST
    whole = int(depth), int(leaves), order, int(min_rows)
    real = float(min_weight), float(min_gain), float(reg_lambda), float(reg_alpha)
    return Limits(
        *whole, *real, int(min(min_level_rows, NO_LIMIT)), int(min(unguarded_levels, NO_LIMIT))
    )


@inlined
def priority(order: int, node: int, gain: float) -> float:
    """The leaf with the highest priority is split next. Nodes are numbered as they are made."""
    if order == BEST_FIRST:
        return gain
    return float(node if order == DEPTH_FIRST else -node)


@inlined
def may_split(limit: Limits, rows: int, depth: int, nodes: int) -> bool:
    return (
        rows >= 2 * limit.min_rows and depth < limit.max_depth and nodes + 1 < 2 * limit.max_leaves
    )
