"""Columns of numbers, as people and spreadsheets write them."""

import re
from contextlib import suppress
from functools import partial
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from treetrial.data.formats.amounts import CURRENCY, DOUBTFUL, parse_digits, split_amounts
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
from treetrial.tables.checks import Checks

LARGEST = 1e38  # The libraries hold features in single precision.
PLAIN = r"-?[0-9]+(?:[.,][0-9]+)?(?:[eE][+-]?[0-9]+)?"
INFINITE = r"[+-]?inf(?:inity)?"
LARGEST_FRACTION = 1.5  # of nine in ten values, in a column that 25% would fit as 0.25


class NumberFormat(ValueFormat):
    noun: ClassVar = "a number"
    kind: Literal["number"] = "number"
    # The mark holds for files with training's separator. Others may come from another locale.
    decimal: Literal[".", ","] | None = None
    separator: str = ""
    # What the mark in 1,234 is where `decimal` does not hold, if training's values can tell.
    doubtful_mark: Literal["decimal", "thousands"] | None = None
    unit: str = ""
    fractions: bool = False  # whether 25% is 0.25 here
    largest_bare: float | None = None  # in a column of percentages, of a number without the sign
    negative: Literal["dr", "cr"] | None = None
    boolean: bool = False  # whether TRUE and yes stand for 1

    @classmethod
    def fit(cls, cells: pd.Series, separator: str, decimal: str | None, checks: Checks) -> Self:
        """`decimal` is the study's, and counts only if no cell proves the mark."""
        some = sample(cells)
        if (own := cls._of_plain(some, separator)) is not None:
            return own.suited_to(own.parse(some, separator))
        parts = split_amounts(text := text_cells(cells).dropna())
        mark = _decimal_of(parts)
        doubtful = text[parts["digits"].str.fullmatch(DOUBTFUL) & parts["sign"].notna()]
        if mark == "doubtful" and not decimal:
            checks.ask(
                doubtful[doubtful.str.contains(",") | (separator != ",")],
                "could have a decimal mark or a thousands mark. Set 'decimal: \".\"' or "
                "'decimal: \",\"' in the study, or for this column alone, "
                f'\'decimal: {{"{cells.name}": "."}}\'',
            )
        if mark not in (".", ","):
            mark = decimal or ("." if mark else None)
        units, sides = parts["unit"].value_counts(), set(parts["side"].dropna()) - {""}
        named = units.drop("", errors="ignore")
        unit = named.index[0] if named.sum() > units.sum() / 2 else ""
        own = cls.model_validate(
            {
                "decimal": mark,
                "separator": separator,
                "unit": "" if unit == "%" else unit,
                "fractions": unit == "%",
                "negative": "dr" if "dr" in sides else next(iter(sides), None),
            }
        )
        if len(currencies := named.filter(regex=f"^(?:{CURRENCY})$")) > 1:
            own = own.model_copy(update={"unit": currencies.index[0]})
        values = own.parse(some, separator)
        if unit == "%":
            shown = values[
                text_cells(some).str.contains("[%％]").reindex(some.index, fill_value=False)
            ]
            own = own.model_copy(update={"largest_bare": float(np.fmax(1, 2 * shown.abs().max()))})
        return own.suited_to(values)

    @classmethod
    def _of_plain(cls, some: pd.Series, separator: str) -> Self | None:
        """Most columns hold bare numbers, and a few of those show all that there is to know."""
        if some.dtype.kind in "fiu":
            return cls(separator=separator)
        for mark in (".", ",") if some.dtype == "str" else ():
            if some.str.fullmatch(PLAIN.replace(".,", mark)).all():
                marked = some[some.str.contains(mark, regex=False)]
                if not marked.str.fullmatch(f"-?{DOUBTFUL}").all():
                    return cls(decimal=mark, separator=separator)
                if marked.empty:
                    return cls(separator=separator)
        return None

    def suited_to(self, values: pd.Series) -> Self:
        """Training's values tell what a cell means that is written in another way than theirs."""
        known = values.dropna().to_numpy(float)
        sizes = np.abs(known).clip(max=LARGEST)
        fine, large = not np.allclose(sizes.round(2), sizes, 1e-12, 0), bool((sizes >= 1000).any())
        small = bool((sizes % 1).any() and (sizes <= LARGEST_FRACTION).mean() >= 0.9)
        return self.model_copy(
            update={
                "doubtful_mark": None if fine == large else "decimal" if fine else "thousands",
                "fractions": self.fractions or (small and not self.unit),
                "boolean": self.boolean or bool(np.isin(known, [0, 1]).all()),
            }
        )

    def parse(self, cells: pd.Series, separator: str) -> pd.Series:
        return for_each_type(cells, partial(self._parse, separator=separator))

    def _parse(self, cells: pd.Series, separator: str) -> pd.Series:
        if cells.dtype.kind in "fiu" or (cells.dtype.kind == "b" and self.boolean):
            return self._bare(cells.astype(float))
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
        """Among percentages, 0.25 is 25%; but 25 may be 25% too, so it does not fit."""
        return values.mask(values.abs() > self.largest_bare) if self.largest_bare else values

    def _parse_text(self, text: pd.Series, mark: str | None, separator: str) -> pd.Series:
        parts = split_amounts(text)
        unit, side, digits = parts["unit"], parts["side"], parts["digits"]
        values = parse_digits(digits, mark) if mark else self._by_own_mark(digits, separator)
        values *= parts["sign"] * np.where(side == self.negative, -1, 1)
        percent = (unit == "%") & self.fractions
        priced = unit.str.fullmatch(CURRENCY) & (not self.unit)
        fits = (unit.isin(["", self.unit]) | priced) & ((side == "") | bool(self.negative))
        # Moving the point in the text gives the very number that a workbook stores.
        hundredths = values[percent].map(lambda value: float(f"{value:.15f}e-2"), "ignore")
        values = self._bare(values.where(fits)).fillna(hundredths.astype(float))
        values = values.mask(text.str.fullmatch(INFINITE, case=False), np.inf)
        return values.fillna(text.str.lower().map(TRUTH)) if self.boolean else values

    def _by_own_mark(self, digits: pd.Series, separator: str) -> pd.Series:
        point, comma = parse_digits(digits, "."), parse_digits(digits, ",")
        readings = {
            "decimal": np.fmin(point, comma),
            "thousands": np.fmax(point, comma),
            None: np.nan,
        }
        values = point.fillna(comma).mask(
            digits.str.fullmatch(DOUBTFUL), readings[self.doubtful_mark]
        )
        return values.mask(point.notna() & ~digits.str.contains(",") & (separator == ","), point)

    def problem(self, cell: pd.Series, separator: str) -> str:
        parts = split_amounts(cell.astype("str")).iloc[0]
        if pd.isna(parts["sign"]) or pd.isna(parts["digits"]):
            return super().problem(cell, separator)
        advice = "Write it as the others are, or list the column under 'categories' or 'ignore'"
        if parts["unit"] not in ("", self.unit) or (self.largest_bare and not parts["unit"]):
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


def _decimal_of(parts: pd.DataFrame) -> str | None:
    """The mark that most cells prove to be decimal. `1,234` proves nothing, and leaves a doubt."""
    digits = parts["digits"][parts["sign"].notna()]
    point, comma = parse_digits(digits, ".").notna(), parse_digits(digits, ",").notna()
    if (point != comma).any():
        return "." if point.sum() >= comma.sum() else ","
    return "doubtful" if digits.str.fullmatch(DOUBTFUL).any() else None
