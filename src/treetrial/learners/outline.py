"""Any tree as people read it: if-then rules, or a drawing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from treetrial.arrays import Floats
from treetrial.errors import listing
from treetrial.learners.columns import Columns
from treetrial.trees.tree import Tree


@dataclass(frozen=True)
class Outline:
    """A node: what it would predict, and a condition leading to each child."""

    label: str
    branches: Callable[[], list[tuple[str, "Outline"]]]


def binary_outline(
    tree: Tree, columns: Columns, label: Callable[[Floats], str], at: int = 0
) -> Outline:
    node = tree.nodes[at]

    def branches() -> list[tuple[str, Outline]]:
        if not node["left"]:
            return []
        name, levels = columns.names[node["feature"]], columns.levels[node["feature"]]
        if np.isinf(node["threshold"]) and not node["n_words"]:
            conditions = [f"{name} is missing", f"{name} is present"][
                :: 1 - 2 * int(node["missing_right"])
            ]
        else:
            if levels:
                listed = listing((levels[code] for code in tree.left_levels(at)), 32)
                conditions = [f"{name} in {{{listed}}}", f"{name} not in {{{listed}}}"]
            else:
                conditions = [f"{name} {sign} {node['threshold']:.10g}" for sign in ("<=", ">")]
            conditions[node["missing_right"]] += " (or missing)"
        return [
            (condition, binary_outline(tree, columns, label, node["left"] + side))
            for side, condition in enumerate(conditions)
        ]

    return Outline(f"{label(tree.values[at])} [{node['rows']} rows]", branches)


def _descend(root: Outline, max_depth: int | None) -> Iterator[tuple[list[str], Outline, bool]]:
    """Each node, top down: the conditions that lead to it, and whether the walk ends there."""
    waiting: list[tuple[list[str], Outline]] = [([], root)]
    while waiting:
        path, node = waiting.pop()
        branches = [] if len(path) == max_depth else node.branches()
        yield path, node, not branches
        waiting += [([*path, condition], child) for condition, child in reversed(branches)]


def _ending(node: Outline) -> str:
    return "..." if node.branches() else node.label


def as_rules(root: Outline, max_depth: int | None) -> str:
    return "\n".join(
        f"if {' and '.join(path)} then {_ending(node)}" if path else f"always {node.label}"
        for path, node, ends in _descend(root, max_depth)
        if ends
    )


def draw(root: Outline, max_depth: int | None, axes: Any) -> Any:
    """Left to right with a line for each leaf, so that long labels never overlap."""
    nodes = list(_descend(root, max_depth))
    texts = [
        (path[-1] if path else "all rows") + (f"  →  {_ending(node)}" if ends else "")
        for path, node, ends in nodes
    ]
    depths = [len(path) for path, _, _ in nodes]
    inner = [
        (d, len(text))
        for d, text, (_, _, ends) in zip(depths, texts, nodes, strict=True)
        if not ends
    ]
    widths = [
        max((n for d, n in inner if d == depth), default=0) + 6 for depth in range(max(depths))
    ]
    lefts = np.cumsum([0, *widths])
    lines = np.cumsum([ends for _, _, ends in nodes]).astype(float)
    width = max(lefts[depth] + len(text) for depth, text in zip(depths, texts, strict=True)) + 2
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.figure(figsize=(0.076 * width, 0.36 * (lines[-1] + 1))).add_axes((0, 0, 1, 1))
    axes.set(xlim=(-1, width), ylim=(lines[-1] + 1, 0))
    axes.set_axis_off()
    below: dict[int, list[float]] = {}
    for depth, text, line, (_, _, ends) in reversed(
        list(zip(depths, texts, lines, nodes, strict=True))
    ):
        if children := below.pop(depth + 1, []):
            line, fork = (children[0] + children[-1]) / 2, lefts[depth + 1] - 2.5
            axes.hlines(
                [line, *children],
                [lefts[depth]] + [fork] * len(children),
                [fork] + [fork + 2.5] * len(children),
                "0.6",
            )
            axes.vlines(fork, children[0], children[-1], "0.6")
        below.setdefault(depth, []).append(line)
        box = {
            "boxstyle": "round,pad=0.35",
            "facecolor": "#e3f0e6" if ends else "#eef1f6",
            "edgecolor": "0.7",
        }
        axes.text(
            lefts[depth],
            line,
            text,
            va="center",
            size=9,
            family="monospace",
            bbox=box,
            parse_math=False,
        )
    return axes
