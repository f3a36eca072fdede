"""Any tree as people read it: conditions in words, and if-then rules."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from treetrial.arrays import Floats
from treetrial.learners.common.columns import Columns
from treetrial.trees.core.tree import Tree


@dataclass(frozen=True)
class TextNode:
    """A node: what it would predict, and a condition leading to each child."""

    label: str
    branches: Callable[[], list[tuple[str, TextNode]]]


def full_digits(threshold: float) -> str:
    """The fewest digits that read back as this number. A rounded one would split other rows."""
    return repr(float(threshold)).removesuffix(".0")


def binary_text_tree(
    tree: Tree, columns: Columns, label: Callable[[Floats], str], at: int = 0
) -> TextNode:
    node = tree.nodes[at]

    def branches() -> list[tuple[str, TextNode]]:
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
                threshold = full_digits(node["threshold"])
                conditions = [f"{name} <= {threshold}", f"{name} > {threshold}"]
            conditions[node["missing_right"]] += " (or missing)"
        return [
            (condition, binary_text_tree(tree, columns, label, node["left"] + side))
            for side, condition in enumerate(conditions)
        ]

    return TextNode(f"{label(tree.values[at])} [{node['rows']} rows]", branches)


def preorder(root: TextNode, max_depth: int | None) -> Iterator[tuple[list[str], TextNode, bool]]:
    """Each node, top down: the conditions that lead to it, and whether the walk ends there."""
    waiting: list[tuple[list[str], TextNode]] = [([], root)]
    while waiting:
        path, node = waiting.pop()
        branches = [] if len(path) == max_depth else node.branches()
        yield path, node, not branches
        waiting += [([*path, condition], child) for condition, child in reversed(branches)]


def leaf_text(node: TextNode) -> str:
    return "..." if node.branches() else node.label


def export_rules(root: TextNode, max_depth: int | None) -> str:
    return "\n".join(
        f"if {' and '.join(path)} then {leaf_text(node)}" if path else f"always {node.label}"
        for path, node, ends in preorder(root, max_depth)
        if ends
    )
