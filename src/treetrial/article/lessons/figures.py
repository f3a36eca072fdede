"""A lesson's figure: a panel for each of its questions, with means and 95% intervals over seeds."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from treetrial.article.lessons.course import Lesson, interval
from treetrial.report.drawing import svg

MARKERS = "os^Dv<"


def figure(lesson: Lesson, table: pd.DataFrame) -> str:
    panels = lesson.module.PANELS
    columns = 2 if len(panels) == 4 else len(panels)

    def draw(page: Any) -> None:
        grid = page.subplots(len(panels) // columns, columns, squeeze=False)
        for axes, (title, (xlabel, ylabel)) in zip(grid.flat, panels.items(), strict=True):
            _panel(axes, table[table["panel"] == title])
            axes.set(xlabel=xlabel, ylabel=ylabel)
            axes.set_title(title, loc="left", size=10, weight="bold")

    return svg(lesson.name, draw, (max(9, 3.9 * columns), 3.4 * len(panels) / columns))


def _panel(axes: Any, rows: pd.DataFrame) -> None:
    """The settings are spaced evenly. Lines join them only where they are numbers."""
    settings, methods = list(rows["x"].unique()), rows["method"].nunique()
    ordered = pd.to_numeric(rows["x"], errors="coerce").notna().all()
    spacing, markers = 0.03 if ordered else 0.15, cycle(MARKERS)
    style = {"linestyle": "-" if ordered else "", "markersize": 4.5, "linewidth": 1.3}
    for at, (method, own) in enumerate(rows.groupby("method", sort=False)):
        by_setting = own.groupby("x", sort=False)["value"]
        found = {x: interval(values.to_numpy()) for x, values in by_setting}
        mean, low, high = np.array(list(found.values())).T
        places = np.array(list(map(settings.index, found))) + (at - (methods - 1) / 2) * spacing
        errors = [mean - low, high - mean]
        axes.errorbar(places, mean, errors, label=method, marker=next(markers), **style)
    crowded = sum(map(len, settings)) > 36
    labels = [each.replace(" ", "\n") if crowded else each for each in settings]
    axes.set_xticks(range(len(settings)), labels, size=9)
    axes.set_xlim(-0.5, len(settings) - 0.5)
    for edge in range(1, 1 if ordered else len(settings)):
        axes.axvline(edge - 0.5, color="0.88", linewidth=0.8)
    if methods > 1:
        axes.legend(**{} if ordered else {"loc": "upper left", "bbox_to_anchor": (1, 1)})
