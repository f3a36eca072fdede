"""Plots, as SVG whose text the browser draws, so that any script displays; and sections of them."""

import io
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "date.converter": "concise",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={[colour[1:] for colour in COLOURS]})",
    "legend.frameon": False,
    "legend.fontsize": 9,
}


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    svg: str


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    plots: list[Plot]
    table: pd.DataFrame | None = None
    folded: dict[str, pd.DataFrame] = field(default_factory=dict)


def plot(title: str, caption: str, draw: Callable[[Any], object], height: float = 3.3) -> Plot:
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(STYLE | {"svg.hashsalt": title}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure((4.8, height), layout="constrained")
        draw(figure.subplots())
        figure.savefig(
            text := io.StringIO(),
            format="svg",
            metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]),
        )
    svg = text.getvalue()
    # Plots share a page, where the names of their groups would collide.
    return Plot(title, caption, re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]))
