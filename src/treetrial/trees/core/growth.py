"""Limits on a growing tree, and the order in which its leaves are split."""

from typing import Any, NamedTuple

from treetrial.compiling import inlined

NO_LIMIT = 1 << 30
DEPTH_FIRST, BEST_FIRST, LEVEL_WISE = range(3)


class Limits(NamedTuple):
    max_depth: int
    max_leaves: int
    order: int
    min_rows: int = 1  # min_samples_leaf
    min_weight: float = 0.0  # min_child_weight: a leaf's total weight, or hessian
    min_gain: float = 0.0  # a split must gain more than this
    reg_lambda: float = 0.0
    reg_alpha: float = 0.0
    min_level_rows: int = 1  # a category's level with fewer rows in the node is not singled out
    unguarded_levels: int = 0  # the exact search may split a category with so few levels in any way


def limits(rows: int, level_wise: bool = False, **given: Any) -> Limits:
    """Limits in the exact types that kernels are compiled for. A depth or size of None is no limit."""
    depth = min(given.pop("max_depth", None) or NO_LIMIT, NO_LIMIT)
    possible = max(1, min(rows // min(given.get("min_rows", 1), NO_LIMIT), 2 ** min(depth, 30)))
    leaves = min(given.pop("max_leaves", None) or possible, possible)
    # With no limit on leaves the order cannot matter, and depth-first keeps the cache warm.
    order = DEPTH_FIRST if leaves == possible else LEVEL_WISE if level_wise else BEST_FIRST
    for name, value in given.items():
        is_real = isinstance(Limits._field_defaults[name], float)
        given[name] = float(value) if is_real else int(min(value, NO_LIMIT))
    return Limits(int(depth), int(leaves), order, **given)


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
