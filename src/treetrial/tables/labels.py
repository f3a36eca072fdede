"""Columns of labels: one level for all the ways a word was typed."""

import re
import unicodedata

import pandas as pd

from treetrial.errors import listing
from treetrial.tables.checks import Checks

WHOLE_NUMBER = re.compile(r"^(-?\d+)[.,](?!000$)0+$")


def fold(text: str) -> str:
    """What is left of a name or label without case, spacing, a full stop or Unicode variants."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return WHOLE_NUMBER.sub(r"\1", plain).removesuffix(".") or plain


def read_labels(cells: pd.Series, checks: Checks) -> pd.Series:
    """Each label takes its commonest spelling. Levels are sorted, whatever their case."""
    spelling: dict[str, str] = {}
    typed = cells.value_counts().index
    usual = {text: spelling.setdefault(fold(text), text) for text in typed}
    if merged := [f"{text!r} as {same!r}" for text, same in usual.items() if text != same]:
        checks.note("spelling", cells.name, f"Read {listing(merged)}")
        cells = cells.map(usual)
    return cells.astype(pd.CategoricalDtype([spelling[key] for key in sorted(spelling)]))


def on_levels(column: pd.Series, levels: list[str]) -> pd.Series:
    """The labels, folded. Those that are not among these folded levels become missing."""
    return column.cat.rename_categories(fold).cat.set_categories(levels)


def on_shared_levels(*tables: pd.DataFrame) -> list[pd.DataFrame]:
    """The same tables, with their labels folded and on one list of levels."""
    shared = [table.copy(deep=False) for table in tables]
    for name in tables[0].select_dtypes("category"):
        having = [table for table in shared if name in table]
        levels = sorted({fold(level) for table in having for level in table[name].cat.categories})
        for table in having:
            table[name] = on_levels(table[name], levels)
    return shared
