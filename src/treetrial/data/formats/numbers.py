"""Columns of numbers, as people and spreadsheets write them."""

import re
from contextlib import suppress
from functools import partial
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from treetrial.data.checks import Checks
from treetrial.data.formats.amounts import (
    CURRENCY,
    DOUBTFUL,
    MAGNITUDES,
    parse_digits,
    split_amounts,
)
from treetrial.data.formats.base import ValueFormat
from treetrial.data.formats.cells import (
    SAMPLE_ROWS,
    cast,
    for_each_distinct,
    for_each_type,
    sample,
    text_cells,
)
from treetrial.data.formats.labels import TRUTH

LARGEST = 1e38  # The libraries hold features in single precision.
PLAIN = r"-?[0-9]+(?:[.,][0-9]+)?(?:[eE][+-]?[0-9]+)?"
INFINITE = r"[+-]?inf(?:inity)?"
ACCOUNTING_ZERO = "[$€£¥] *-|- *[$€£¥]"
LARGEST_FRACTION = 1.5  # of nine in ten values, in a column that 25% would fit as 0.25
type Mark = Literal[".", ","]


class NumberFormat(ValueFormat):
    noun: ClassVar = "a number"
    kind: Literal["number"] = "number"
    # The mark holds for files with training's separator. Others may come from another locale.
    decimal: Mark | None = None
    separator: str = ""
    # What the mark in 1,234 is where `decimal` does not hold, if training's values can tell.
    doubtful_mark: Literal["decimal", "thousands"] | None = None
    stated: Mark | None = None  # The study's mark decides where they cannot.
    unit: str = ""
    fractions: bool = False  # whether 25% is 0.25 here
    largest_bare: float | None = None  # in a column of percentages, of a number without the sign
    negative: str | None = None  # dr or cr
    boolean: bool = False  # whether TRUE and yes stand for 1

    @classmethod
    def fit(cls, cells: pd.Series, separator: str, decimal: Mark | None, checks: Checks) -> Self:
        """`decimal` is the study's, and counts only if no cell proves the mark."""
        some, text = sample(cells), text_cells(cells)
        if (mark := _mark_of_plain(some, text)) is not None:
            own = cls(decimal=mark or decimal, separator=separator, stated=decimal)
            return own.suited_to(own.parse(some, separator))
        parts = split_amounts(text := text.dropna())
        if not (mark := _proven_mark(parts) or decimal):
            doubtful = text[parts["digits"].str.fullmatch(DOUBTFUL) & parts["sign"].notna()]
            checks.ask(
                doubtful[doubtful.str.contains(",") | (separator != ",")],
                "could have a decimal mark or a thousands mark. Set 'decimal: \".\"' or "
                "'decimal: \",\"' in the study, or for this column alone, "
                f'\'decimal: {{"{cells.name}": "."}}\'',
            )
            mark = "." if len(doubtful) else None
        parts = parts[parts["sign"].notna() & parts["digits"].str.contains("[1-9]")]
        unit = _unit_of(parts["unit"])
        own = cls(
            decimal=mark,
            separator=separator,
            stated=decimal,
            unit="" if unit == "%" else unit,
            fractions=unit == "%",
            negative=_negative_side(set(parts["side"])),
        )
        if unit == "%":
            largest = own.parse(text[parts.index[parts["unit"] == "%"]], separator).abs().max()
            own = own.model_copy(update={"largest_bare": float(np.clip(2 * largest, 1, LARGEST))})
        return own.suited_to(own.parse(some, separator))

    def suited_to(self, values: pd.Series) -> Self:
        """Training's values tell what a cell means that is written in another way than theirs."""
        known = values.dropna().to_numpy(float)
        sizes = np.abs(known).clip(max=LARGEST)
        fine, large = not np.allclose(sizes.round(2), sizes, 1e-12, 0), bool((sizes >= 1000).any())
        small = bool((sizes % 1).any() and (sizes <= LARGEST_FRACTION).mean() >= 0.9)
        doubtful_mark = None if fine == large else "decimal" if fine else "thousands"
        fractions = self.fractions or (small and not self.unit)
        boolean = self.boolean or bool(np.isin(known, [0, 1]).all())
        learnt = {"doubtful_mark": doubtful_mark, "fractions": fractions, "boolean": boolean}
        return self.model_copy(update=learnt)

    def parse(self, cells: pd.Series, separator: str) -> pd.Series:
        return for_each_type(cells, partial(self._parse, separator=separator))

    def _parse(self, cells: pd.Series, separator: str) -> pd.Series:
        if cells.dtype.kind in "fiu" or (cells.dtype.kind == "b" and self.boolean):
            return self._bare(cells.astype(float))
        if cells.dtype.kind == "m" and self.format_1:
            return cells.astype("int64").astype(float).where(cells.notna())
        if cells.dtype != "str":
            return pd.Series(np.nan, cells.index)
        mark = self.decimal if separator == self.separator else None
        points = mark == "." or (mark is None and separator == ",")
        if points:
            with suppress(pa.ArrowInvalid):
                return self._bare(cast(cells, pa.float64()))
        # Most cells are plain, and spare the slow way.
        decimals = r"(?:\.\d+)?" if points else r"(?:,\d+)?" if mark else ""
        plain = cells.where(cells.str.fullmatch(rf"-?[0-9]+{decimals}"))
        values = self._bare(cast(plain.str.replace(",", "."), pa.float64()))
        if len(rest := cells[plain.isna() & cells.notna()]):
            parse = partial(self._parse_text, mark=mark, separator=separator)
            values = values.fillna(for_each_distinct(rest, parse))
        return values

    def _bare(self, values: pd.Series) -> pd.Series:
        """Among percentages, 0.25 is 25%; but 25 may be 25% too, so it does not fit.

        Nor does 950 beside 1.5 K.
        """
        largest = 0 if self.unit in MAGNITUDES and not self.format_1 else self.largest_bare
        return values if largest is None else values.mask(values.abs() > largest)

    def _parse_text(self, text: pd.Series, mark: str | None, separator: str) -> pd.Series:
        parts = split_amounts(text)
        unit, side, digits = parts["unit"], parts["side"], parts["digits"]
        values = parse_digits(digits, mark) if mark else self._by_own_mark(digits, separator)
        values *= parts["sign"] * np.where(side == self.negative, -1, 1)
        percent = (unit == "%") & self.fractions
        priced = unit.str.fullmatch(CURRENCY) & (not self.unit)
        fits = (priced | unit.isin(["", self.unit])) & ((side == "") | bool(self.negative))
        # Moving the point in the text gives the very number that a workbook stores.
        percentages = values[percent].clip(-1e300, 1e300)
        hundredths = percentages.map(lambda value: float(f"{value:.15f}e-2"), "ignore")
        values = values.mask(unit == "", self._bare(values)).where(fits)
        values = values.fillna(hundredths.astype(float))
        values = values.mask(text.str.fullmatch(ACCOUNTING_ZERO), 0)
        values = values.mask(text.str.fullmatch(INFINITE, case=False), np.inf)
        return values.fillna(text.str.lower().map(TRUTH)) if self.boolean else values

    def _by_own_mark(self, digits: pd.Series, separator: str) -> pd.Series:
        point, comma = parse_digits(digits, "."), parse_digits(digits, ",")
        readings = {
            "decimal": np.fmin(point, comma),
            "thousands": np.fmax(point, comma),
            None: {".": point, ",": comma, None: np.nan}[self.stated],
        }
        doubtful = digits.str.fullmatch(DOUBTFUL)
        values = point.fillna(comma).mask(doubtful, readings[self.doubtful_mark])
        return values.mask(point.notna() & ~digits.str.contains(",") & (separator == ","), point)

    def problem(self, cell: pd.Series, separator: str) -> str:
        parts = split_amounts(cell.astype("str")).iloc[0]
        if pd.isna(parts["sign"]) or pd.isna(parts["digits"]):
            return super().problem(cell, separator)
        advice = "Write it as the others are, or list the column under 'categories' or 'ignore'"
        if parts["unit"] != self.unit or (self.largest_bare and not parts["unit"]):
            own = "%" if self.largest_bare else self.unit
            return f"is not {f'in {own}' if own else 'a plain number'}, as this column is. {advice}"
        if self.decimal and separator == self.separator:
            return f"is not a number with the decimal mark {self.decimal!r}. {advice}"
        if re.fullmatch(DOUBTFUL, parts["digits"]):
            return f"could have a decimal mark or a thousands mark. {advice}"
        return super().problem(cell, separator)

    def read(self, cells: pd.Series, separator: str, checks: Checks) -> pd.Series:
        values = super().read(cells, separator, checks)
        if (huge := np.abs(values.to_numpy()) > LARGEST).any():
            checks.refuse(cells[huge], "is infinite or too large to model")
            values = values.mask(huge)
        text = text_cells(cells)
        if text[:: 1 + len(text) // SAMPLE_ROWS].str.contains(formatted := r"[^\d.eE+-]|-$").any():
            shown = text[text.str.contains(formatted) & values[text.index].notna()]
            for row, cell in shown[:1].items():
                example = f"{cell!r} as {values[row]:.15g}"
                checks.note_rows("number_format", shown, f"had a formatted number, as in {example}")
        return values


def _mark_of_plain(some: pd.Series, text: pd.Series) -> Mark | Literal[""] | None:
    """Most columns hold bare numbers, and a few of those show the mark, or that there is none."""
    if some.dtype.kind in "fiu":
        return ""
    marks: tuple[Mark, ...] = (".", ",") if some.dtype == "str" else ()
    for mark in marks:
        if some.str.fullmatch(PLAIN.replace(".,", mark)).all():
            marked = some[some.str.contains(mark, regex=False)]
            if not marked.str.fullmatch(f"-?{DOUBTFUL}").all():
                return mark
            if not text.str.contains("[.,]").any():
                return ""
    return None


def _proven_mark(parts: pd.DataFrame) -> Mark | None:
    """The mark that most cells prove to be decimal. `1,234` proves nothing."""
    digits = parts["digits"][parts["sign"].notna()]
    point, comma = parse_digits(digits, ".").notna(), parse_digits(digits, ",").notna()
    if (point == comma).all():
        return None
    return "." if point.sum() >= comma.sum() else ","


def _unit_of(units: pd.Series) -> str:
    """That of most cells. A currency sign on a few is no unit, unless others have another."""
    counts = units[units != ""].value_counts()
    several = len(counts.filter(regex=f"^(?:{CURRENCY})$")) > 1
    return str(counts.index[0]) if several or counts.sum() > len(units) / 2 else ""


def _negative_side(sides: set[str]) -> str | None:
    """Debits. But beside unmarked amounts, the one side that is marked; and never every amount."""
    marked = sides - {""}
    if len(marked) != 1:
        return "dr" if marked else None
    return marked.pop() if "" in sides else ({"dr", "cr"} - marked).pop()
