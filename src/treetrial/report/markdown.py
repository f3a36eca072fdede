"""Markdown tables that also read well in a terminal."""

import re

import pandas as pd

from treetrial.formatting import printable, rounded


def escape(text: str) -> str:
    """Users' text stays text: it cannot start markup, a link or a new cell."""
    return re.sub(r"([\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", printable(text))


def cell(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return rounded(value) if isinstance(value, float) else escape(str(value))


def cells(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(object).map(cell)


def markdown_table(text: pd.DataFrame) -> str:
    """A table of ready-made cells, with its columns padded to line up."""
    rows = [[escape(name) for name in text.columns], *text.to_numpy().tolist()]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |" for row in rows
    )
