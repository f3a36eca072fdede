"""Any tree as people read it: conditions in words, and if-then rules."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from treetrial.arrays import Floats
from treetrial.learners.common.columns import Columns
from treetrial.trees.core.tree import Tree


@dataclass(frozen=True)
class Outline:
    """A node: what it would predict, and a condition leading to each child."""

    label: str
    branches: Callable[[], list[tuple[str, "Outline"]]]


def exact(threshold: float) -> str:
    """The fewest digits that read back as this number. A rounded one would part rows otherwise."""
    return repr(float(threshold)).removesuffix(".0")


def binary_outline(
    tree: Tree, columns: Columns, label: Callable[[Floats], str], at: int = 0
) -> Outline:
    node = tree.nodes[at]

    def branches() -> list[tuple[str, Outline]]:
        if not node["left"]:
            return []
        name, levels = columns.names[node["feature"]], columns.levels[node["feature"]]
        if np.isinf(node["threshold"]) and not node["n_words"]:
            states = ("present", "missing") if node["missing_right"] else ("missing", "present")
            conditions = [f"{name} is {state}" for state in states]
        else:
            if levels:
                listed = ", ".join(levels[code] for code in tree.left_levels(at))
                conditions = [f"{name} in {{{listed}}}", f"{name} not in {{{listed}}}"]
            else:
                conditions = [f"{name} {sign} {exact(node['threshold'])}" for sign in ("<=", ">")]
            conditions[node["missing_right"]] += " (or missing)"
        return [
            (condition, binary_outline(tree, columns, label, node["left"] + side))
            for side, condition in enumerate(conditions)
        ]

    return Outline(f"{label(tree.values[at])} [{node['rows']} rows]", branches)


def descend(root: Outline, max_depth: int | None) -> Iterator[tuple[list[str], Outline, bool]]:
    """Each node, top down: the conditions that lead to it, and whether the walk ends there."""
    waiting: list[tuple[list[str], Outline]] = [([], root)]
    while waiting:
        path, node = waiting.pop()
        branches = [] if len(path) == max_depth else node.branches()
        yield path, node, not branches
        waiting += [([*path, condition], child) for condition, child in reversed(branches)]


def ending(node: Outline) -> str:
    return "..." if node.branches() else node.label


def as_rules(root: Outline, max_depth: int | None) -> str:
    return "\n".join(
        f"if {' and '.join(path)} then {ending(node)}" if path else f"always {node.label}"
        for path, node, ends in descend(root, max_depth)
        if ends
    )
