"""Markdown tables that also read well in a terminal."""

import math
import re

import pandas as pd


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def escape(text: str) -> str:
    """Users' text stays text: it cannot start markup, a link or a new cell."""
    return re.sub(r"([\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", printable(text))


def cell(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return escape(str(value))
    if math.isnan(value):
        return "-"
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.3g}" if 0 < abs(value) < 0.001 else f"{value:.3f}"


def cells(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(object).map(cell)


def markdown_table(text: pd.DataFrame) -> str:
    """A table of ready-made cells, with its columns padded to line up."""
    rows = [[escape(name) for name in text.columns], *text.to_numpy().tolist()]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
