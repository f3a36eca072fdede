"""Columns of numbers, as people and spreadsheets write them."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from treetrial.tables.checks import Checks

LARGEST = 1e38  # The libraries hold features in single precision.
NO_VALUE = r"n/?a|n\.a\.|nan|null|none|nil|[?.\-–—]|--|\\n|#n/a|#(?:div/0|value|ref|num|name)[!?]"
PLAIN = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|infinity)"
CURRENCY = "[$€£¥₹₩]"
UNIT = re.compile(r"(?<=[\d)])(?: ?%| [^\W\d_]{1,8}(?:/[^\W\d_]{1,4})?)$")
SAMPLE_ROWS = 2_000


def _grouped(mark: str) -> str:
    """A whole number with this mark between its thousands."""
    return rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{2}})*(?:[{mark}]\d{{3}})+"


def decimal_mark(
    cells: pd.DataFrame, separator: str, checks: Checks, usual: str | None = None
) -> str:
    """The mark that the file's numbers prove to be decimal. `1,234` proves nothing."""
    sample = cells.iloc[:: max(1, len(cells) // SAMPLE_ROWS)]
    proofs = {".": 0, ",": 0}
    doubtful = []
    for _, column in sample.select_dtypes("str").items():
        text = column.dropna().str.replace(rf"^{CURRENCY} ?| ?(?:{CURRENCY}|%)$", "", regex=True)
        if not len(text) or text.str.fullmatch("[-+(]?[\\d.,' \u00a0\u202f]+[-)]?").mean() <= 0.5:
            continue
        for mark in proofs:
            either = text.str.fullmatch(_grouped(mark))
            marked = text.str.fullmatch(rf"[^{mark}]*[{mark}]\d+[-)]?")
            proofs[mark] += (marked & ~either).sum()
            if (mark == "," or separator == ";") and (marked & either).any():
                doubtful.append(text[marked & either])
    if usual and not any(proofs.values()):
        return usual
    if doubtful and not any(proofs.values()):
        checks.ask(
            doubtful[0],
            "could have a decimal mark or a thousands mark. Set 'decimal: \".\"' or "
            "'decimal: \",\"' in the study",
        )
    return max(proofs, key=proofs.__getitem__)


class Parsed(NamedTuple):
    values: pd.Series
    words: pd.Series  # the cells that are not numbers
    plain: bool = True  # whether every cell was written as Python would write it


def parse_numbers(cells: pd.Series, decimal: str, unit: str = "") -> Parsed:
    if cells.dtype.kind == "f":
        return Parsed(cells, cells.iloc[:0])
    if decimal == ".":
        try:
            return Parsed(_cast(cells), cells.iloc[:0])
        except pa.ArrowInvalid:
            pass
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    typed = pd.Series(distinct).str.normalize("NFKC").str.lower()
    plain = _respell(typed.str.removesuffix(unit) if unit else typed, decimal)
    is_number = plain.str.fullmatch(PLAIN).to_numpy()
    is_word = ~is_number & typed.notna() & ~typed.str.fullmatch(NO_VALUE)
    values = _cast(plain.where(is_number)).iloc[codes].set_axis(cells.index).rename(cells.name)
    return Parsed(values, cells[is_word.to_numpy()[codes]], plain=False)


def _cast(text: pd.Series) -> pd.Series:
    values = pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return pd.Series(values, index=text.index, name=text.name)


def unit_of(cells: pd.Series) -> str:
    """The unit, such as "%" or " kg", if every number in the column has the same one."""
    sample = cells.dropna().iloc[:200].astype("str").str.normalize("NFKC").str.lower()
    with_digits = sample[sample.str.contains(r"\d")]
    unit = UNIT.search(with_digits.iloc[0]) if len(with_digits) else None
    return unit[0] if unit and with_digits.str.endswith(unit[0]).all() else ""


def _respell(text: pd.Series, decimal: str) -> pd.Series:
    """Numbers as Python writes them."""
    text = text.str.replace(rf"{CURRENCY} ?| {CURRENCY}", "", regex=True).str.replace("−", "-")
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    text = text.str.replace(r"^(.*\d)-$", r"-\1", regex=True)
    thousands = {".": ", '", ",": ". '"}[decimal]
    grouped = text.str.fullmatch(rf"{_grouped(thousands)}(?:[{decimal}]\d*)?")
    text = text.mask(grouped, text.str.replace(f"[{thousands}]", "", regex=True))
    return text.str.replace(decimal, ".")


def accept_numbers(cells: pd.Series, parsed: Parsed, checks: Checks) -> pd.Series:
    """The values of a column that must hold numbers, with its repairs noted."""
    values, words, plain = parsed
    checks.refuse(
        words,
        "is not a number. Correct it, or in the study list the word under 'missing', or the "
        "column under 'categories' or 'ignore'",
    )
    huge = np.abs(values) > LARGEST
    checks.refuse(cells[huge], "is infinite or too large to model")
    marks = cells[cells.notna() & values.isna()].drop(words.index)
    checks.note_rows("no_value", marks, "had a mark such as n/a, read as missing")
    if not plain:
        numbers = cells[values.notna()]
        if len(respelt := numbers[numbers.str.contains(r"[^\d.eE+-]|-$")]):
            example = f"{respelt.iloc[0]!r} as {values[respelt.index[0]]:.15g}"
            checks.note_rows("number_format", respelt, f"had a formatted number, as in {example}")
    return values.mask(huge)
