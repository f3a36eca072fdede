"""The parts of a number as people write it: its digits, and the sign and unit around them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from treetrial.data.formats.cells import cast, extract, for_each_distinct, normalised

CURRENCY = (
    r"(?:us|[acr])?[$€£¥₹₩]|kr\.?|rs\.?|zł|usd|eur|gbp|chf|jpy|cny|inr|aud|cad|nzd|sek|nok|dkk|pln"
    "|czk|brl|mxn|sgd|hkd|zar"
)
# These need no space before them. Any other letters that touch the digits make a code.
SYMBOL = "%|°[cf]?|[km]?g|[kcm]?m|m?l|lbs?|oz|h|min|m?s|kwh?|[mg]b|k"
MAGNITUDES = ("k", "m", "b", "mn", "bn", "mio", "mrd", "tsd", "thousand", "million", "billion")
WORD = r"[^\W\d_]{1,8}(?:/[^\W\d_]{1,4})?"
DIGITS = r"(?:[.,]?\d(?:[\d.,'’ ]*\d)?\.?)(?:e[+-]?\d+)?"
CELL = rf"^(?P<before>\D*?)(?P<digits>{DIGITS})(?P<after>\D*)$"
AFFIXES = re.compile(
    rf"([-+(]?) ?(?P<prefix>{CURRENCY})? ?([-+(]?) ?#([-)]?)"
    rf"(?P<suffix> ?(?:{SYMBOL}|{CURRENCY})| {WORD})??([-)]?)(?: ?(?P<side>dr|db|debit|cr|credit)\.?)?"
)
SIGNS = {"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}
# It could be a thousand and more, or a number with three decimals.
DOUBTFUL = r"[1-9]\d{0,2}[.,]\d{3}"


def split_amounts(text: pd.Series) -> pd.DataFrame:
    """Each cell's `digits` and `affixes`, and their `sign`, `unit` and `side`: dr, cr or none."""
    parts = extract(normalised(text), CELL)
    affixes = parts["before"] + "#" + parts["after"]
    parsed = for_each_distinct(
        affixes, lambda each: pd.DataFrame(map(_meaning, each), columns=["sign", "unit", "side"])
    )
    parsed = parsed.astype({"sign": float, "unit": "str", "side": "str"})
    return parsed.assign(digits=parts["digits"], affixes=affixes)


def _meaning(affixes: str) -> tuple[float, str | None, str | None]:
    if not (found := AFFIXES.fullmatch(affixes)) or (found["prefix"] and found["suffix"]):
        return np.nan, None, None
    sign = SIGNS.get("".join(found.group(1, 3, 4, 6)), np.nan)
    unit = (found["prefix"] or found["suffix"] or "").strip()
    return sign, singular(unit), (found["side"] or "")[:1].replace("c", "cr").replace("d", "dr")


def singular(unit: str) -> str:
    return unit.removesuffix("s") if len(unit) > 2 else unit


def parse_digits(digits: pd.Series, decimal: str) -> pd.Series:
    """The numbers that these digits are, if this is their decimal mark."""
    mark, other = f"[{decimal}]", {".": "[, '’]", ",": "[. '’]"}[decimal]
    grouped = rf"[1-9]\d{{0,2}}(?:{other}\d\d)*(?:{other}\d{{3}})+"
    valid = digits.str.fullmatch(rf"(?:(?:\d+|{grouped})(?:{mark}\d*)?|{mark}\d+)(?:e[+-]?\d+)?")
    plain = digits.where(valid).str.replace(other, "", regex=True).str.replace(decimal, ".")
    return cast(plain, pa.float64())
