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


def svg(name: str, draw: Callable[[Any], object], size: tuple[float, float]) -> str:
    """The same drawing gives the same bytes. `draw` is handed the figure."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(STYLE | {"svg.hashsalt": name}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        draw(figure := Figure(size, layout="constrained"))
        blank = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(text := io.StringIO(), format="svg", metadata=blank)
    return text.getvalue()


def inline(text: str) -> str:
    # Plots share a page, where the names of their groups would collide.
    return re.sub(r'<g id="[^"]*"', "<g", text[text.index("<svg") :])


def plot(title: str, caption: str, draw: Callable[[Any], object], height: float = 3.3) -> Plot:
    """`draw` is handed the axes."""
    drawn = svg(title, lambda figure: draw(figure.subplots()), (4.8, height))
    return Plot(title, caption, inline(drawn))
