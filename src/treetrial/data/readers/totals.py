"""Rows that add up other rows. A level may be called "Total" too, so the word alone is not enough."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from treetrial.data.checks import Checks
from treetrial.data.formats.cells import as_text, text_cells
from treetrial.data.formats.labels import label_key
from treetrial.data.formats.numbers import NumberFormat

WORDS = "total|sum|gesamt|ergebnis|result|totaal|average|合计|总计|小计|汇总"
TOTAL = rf"(?:grand |overall |sub[ -]?|sous-|zwischen|gesamt|teil)?(?:{WORDS}|total[se]|summe):?"
FOOTER = rf"{TOTAL}|(?:mean|count):?"
NAMED_TOTAL = rf"(?i)^(?:(.+?) )?{TOTAL}(?: (?:for |of )?(.+))?$"
MOST_FOOTER_ROWS, MOST_COLUMNS_ADDED = 3, 10
MOSTLY = 0.8
FEWEST_ADDED = 10  # rows, for a sum alone to show that an unlabelled last row is their total
FIRST_ROWS = 2_000
type Levels = Mapping[str, Collection[str]]


def without_totals(
    table: pd.DataFrame, levels: Levels, is_end: bool, checks: Checks
) -> pd.DataFrame:
    """`levels` are labels that are known to be real. For a series' key, any label is."""
    for at, (name, column) in enumerate(table.items()):
        if at == 0 or text_cells(column[:200]).str.contains(r"[^\d.,:T e-]").any():
            totals = _subtotals(table, str(name), levels)
            others = table.drop(index=totals) if len(totals) else table
            totals = totals.union(_unlabelled(others, name))
            checks.set_aside("totals", column[totals], "adding up other rows")
            table = table.drop(index=totals) if len(totals) else table
    for _ in range(MOST_FOOTER_ROWS * is_end):
        if len(table) < 3 or not _ends_with_a_total(table, levels):
            break
        checks.set_aside("totals", table.iloc[-1:, 0], "adding up other rows")
        table = table.iloc[:-1]
    return table


def _subtotals(table: pd.DataFrame, name: str, levels: Levels) -> pd.Index:
    """Rows such as "North Total" that follow their group, or that hold the sum of the rows beside."""
    text = text_cells(table[name])
    rows = text[text.str.contains(WORDS, case=False)]
    if rows.empty:
        return rows.index
    known = set(map(label_key, levels.get(label_key(name), ())))
    named = [each for each in rows.unique() if re.match(NAMED_TOTAL, each)]
    rows = rows[rows.isin([each for each in named if label_key(each) not in known])]
    if rows.empty or len(rows) > len(table) / 2:
        return rows.index[:0]
    marked = table.index.isin(rows.index)
    sparse = _has_gaps(table[marked], table[~marked])
    if label_key(name) in levels and not known and not sparse.any():
        return rows.index[:0]
    groups = rows.str.extract(NAMED_TOTAL).bfill(axis="columns")[0]
    follows = sparse & (groups == as_text(table[name]).shift()[marked])
    added = _adds_up(table, marked)
    return rows.index[follows | (added if added.mean() >= MOSTLY else False)]


def _unlabelled(table: pd.DataFrame, name: str) -> pd.Index:
    """Rows that leave this column of labels blank, if they nearly all hold the sum of the rows beside."""
    blank = table[name].isna().to_numpy()
    for rows in FIRST_ROWS, len(table):
        if not 2 < blank[:rows].sum() < min(rows, len(table)) / 2:
            return table.index[:0]
        if (added := _adds_up(table[:rows], blank[:rows])).mean() < MOSTLY:
            return table.index[:0]
    return added.index[added]


def _has_gaps(rows: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """Whether each row leaves blank a column that all the others fill."""
    gappy = rows.columns[rows.isna().any()]
    return rows[gappy[others[gappy].notna().all()]].isna().any(axis="columns")


def _adds_up(table: pd.DataFrame, marked: np.ndarray) -> pd.Series:
    """Whether each marked row holds the sum of the rows back to another one, or on to the next."""
    at, numbers = np.flatnonzero(marked), NumberFormat(doubtful_mark="thousands")
    filled = (column for _, column in table.items() if numbers.parse(column[marked], ",").any())
    found = [np.zeros(len(at), bool)]
    for _, column in zip(range(MOST_COLUMNS_ADDED), filled, strict=False):
        values = numbers.parse(column, ",").fillna(0).to_numpy()
        running, counts = np.where(marked, 0, values).cumsum(), (~marked).cumsum()
        edges, own = np.r_[0, running[at], running[-1]], values[at]
        sums = [running[at] - edges[:-2], edges[2:] - running[at], running[at], running[-1]]
        fits = np.any([np.isclose(own, each, 1e-6, 0.011) for each in sums], axis=0) & (own != 0)
        # One small whole number equals a sum of a few others too often by chance.
        large = (counts[-1] > 2) & (np.abs(own) > np.abs(values[~marked]).max())
        found.append(fits & ((len(at) > 2) | large))
    return pd.Series(max(found, key=np.sum), table.index[at])


def _ends_with_a_total(table: pd.DataFrame, levels: Levels) -> bool:
    last, others = table.iloc[-1:], table.iloc[:-1]
    gaps = _has_gaps(last, others).any()
    words = last.iloc[0].dropna().astype("str")
    words = words[words.str.fullmatch(FOOTER, case=False)]
    for name, word in words.items():
        known = map(label_key, levels.get(label_key(name), ()))
        if label_key(word) in known or (others[name] == word).any():
            return False
        # The word stands where the other rows have a number, a date or a name of their own.
        first = as_text(others[name])
        if gaps or (name == table.columns[0] and (first.is_unique or first.str.match(r"\d").all())):
            return True
    is_last = table.index == last.index[0]
    return bool(gaps and len(others) >= FEWEST_ADDED and _adds_up(table, is_last).all())
