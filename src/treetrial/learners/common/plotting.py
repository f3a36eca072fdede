"""Any tree as a drawing."""

from typing import Any

import numpy as np

from treetrial.learners.common.export import Outline, descend, ending

LONGEST_CONDITION = 240


def _shortened(condition: str) -> str:
    """A long list of levels loses its middle."""
    half = LONGEST_CONDITION // 2
    return f"{condition[:half]} ... {condition[-half:]}" if len(condition) > 2 * half else condition


def draw(root: Outline, max_depth: int | None, axes: Any) -> Any:
    """Left to right with a line for each leaf, so that long labels never overlap."""
    nodes = list(descend(root, max_depth))
    texts = [
        (_shortened(path[-1]) if path else "all rows") + (f"  →  {ending(node)}" if ends else "")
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
