"""Plotting any tree with Matplotlib."""

from typing import Any

import numpy as np

from treetrial.learners.common.export import TextNode, leaf_text, preorder

MAX_CONDITION_LENGTH = 240
FONT = {"va": "center", "size": 9, "family": "monospace", "parse_math": False}
BOX = {"boxstyle": "round,pad=0.35", "edgecolor": "0.7"}


def _shortened(condition: str) -> str:
    """A long list of levels loses its middle."""
    half = MAX_CONDITION_LENGTH // 2
    return f"{condition[:half]} ... {condition[-half:]}" if len(condition) > 2 * half else condition


def plot_tree(root: TextNode, max_depth: int | None, axes: Any) -> Any:
    """Left to right with a line for each leaf, so that long labels never overlap."""
    labels = []
    for path, node, is_leaf in preorder(root, max_depth):
        text = _shortened(path[-1]) if path else "all rows"
        labels.append((len(path), f"{text}  →  {leaf_text(node)}" if is_leaf else text, is_leaf))
    inner = [(depth, len(text)) for depth, text, is_leaf in labels if not is_leaf]
    widths = [max(n for d, n in inner if d == depth) + 6 for depth in sorted(dict(inner))]
    lefts = np.cumsum([0, *widths])
    lines = np.cumsum([is_leaf for _, _, is_leaf in labels]).astype(float)
    width = max(lefts[depth] + len(text) for depth, text, _ in labels) + 2
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.figure(figsize=(0.076 * width, 0.36 * (lines[-1] + 1))).add_axes((0, 0, 1, 1))
    axes.set(xlim=(-1, width), ylim=(lines[-1] + 1, 0))
    axes.set_axis_off()
    below: dict[int, list[float]] = {}
    for (depth, text, is_leaf), line in zip(labels[::-1], lines[::-1], strict=True):
        if children := below.pop(depth + 1, []):
            line, fork = (children[0] + children[-1]) / 2, lefts[depth + 1] - 2.5
            axes.hlines(line, lefts[depth], fork, "0.6")
            axes.hlines(children, fork, fork + 2.5, "0.6")
            axes.vlines(fork, children[0], children[-1], "0.6")
        below.setdefault(depth, []).append(line)
        box = BOX | {"facecolor": "#e3f0e6" if is_leaf else "#eef1f6"}
        axes.text(lefts[depth], line, text, bbox=box, **FONT)
    return axes
