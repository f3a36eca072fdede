"""The section on what the derived features added."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from treetrial.errors import listing
from treetrial.evaluation.results import Results
from treetrial.report.drawing import COLOURS, Section, plot
from treetrial.report.table_cells import with_intervals
from treetrial.report.wording import metric_label

FAMILIES = {
    "entities": "entity history",
    "categories": "statistics of categories",
    "ratios": "ratios and differences",
    "all": "all of these",
}


def feature_sections(results: Results, families: pd.DataFrame) -> Iterator[Section]:
    if families.empty:
        return
    families = families.assign(family=families["family"].replace(FAMILIES))
    label, better = metric_label(results.main_metric), "Lower" if results.sign > 0 else "Higher"
    helped = families["high"] < 0 if results.sign > 0 else families["low"] > 0
    clear = listing(families["family"][helped & (families["family"] != FAMILIES["all"])])
    text = (
        "The study built features from the table's own columns. One quick booster was fitted with all "
        f"of them, and again without each family. The change is in its test {label}. "
    ) + (
        f"The gain is more than chance for: {clear}."
        if clear
        else "No family's gain is clear by itself."
    )
    table = families.assign(change=with_intervals(families, "change"))
    table = table.drop(columns=["metric", "low", "high"])
    caption = f"With 95% intervals. {better} is better."
    drawn = plot(
        "What each family adds", caption, partial(_changes, families, label), 1 + 0.35 * len(table)
    )
    yield Section("What the derived features added", text, [drawn], table)


def _changes(families: pd.DataFrame, label: str, axes: Any) -> None:
    rows = families.iloc[::-1]
    axes.axvline(0, color="0.5", linestyle=":")
    axes.hlines(rows["family"], rows["low"], rows["high"], COLOURS[0], linewidth=1.4)
    axes.scatter(rows["change"], rows["family"], color=COLOURS[0], s=20, zorder=3)
    axes.set(xlabel=f"change in {label}", ylim=(-0.5, len(rows) - 0.5))
