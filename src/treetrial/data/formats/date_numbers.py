"""Dates and periods that are written as numbers: 20250106, 202502, 01.2021 or a serial date."""

from datetime import date

import pandas as pd

from treetrial.data.checks import Checks
from treetrial.data.formats.calendar import YEARS, Label

SERIAL_ORIGIN = pd.Timestamp("1899-12-30")
# How to print the number, and the label that its digits then spell.
LAYOUTS = {
    "yyyymmdd": ("08.0f", "{0}{1}{2}{3}-{4}{5}-{6}{7}"),
    "yyyymm": ("06.0f", "{0}{1}{2}{3}-{4}{5}"),
    "mm.yyyy": ("07.4f", "{3}{4}{5}{6}-{0}{1}"),
    "yyyy.mm": ("07.2f", "{0}{1}{2}{3}-{5}{6}"),
    "ww.yyyy": ("07.4f", "{3}{4}{5}{6}-w{0}{1}"),
    "ddmmyyyy": ("08.0f", "{4}{5}{6}{7}-{2}{3}-{0}{1}"),
    "mmddyyyy": ("08.0f", "{4}{5}{6}{7}-{0}{1}-{2}{3}"),
    "mmyyyy": ("06.0f", "{2}{3}{4}{5}-{0}{1}"),
    "yyyy.q": ("06.1f", "{0}{1}{2}{3}-q{5}"),
    "yyyy.ww": ("07.2f", "{0}{1}{2}{3}-w{5}{6}"),
    "yyyypp": ("06.0f", "{0}{1}{2}{3}-p{4}{5}"),
    "yyyymmm": ("07.0f", "{0}{1}{2}{3}-{5}{6}"),
    "yymm": ("04.0f", "20{0}{1}-{2}{3}"),
    "yyyyww": ("06.0f", "{0}{1}{2}{3}-w{4}{5}"),
    "yyyyq": ("05.0f", "{0}{1}{2}{3}-q{4}"),
    "yyyy": ("04.0f", "{0}{1}{2}{3}"),
}
# A feature may hold any number, so only these are taken for dates there. And a table's time needs
# no more than its order, which the rest keep as numbers.
FOR_FEATURES = ["mm.yyyy", "yyyy.mm"]
FOR_TABLES = list(LAYOUTS)[:8]
ASK_ORDER = (
    "could start with the day or the month. Set 'dates: day_first' or 'dates: month_first' in the "
    "study"
)


def parse_date_numbers(values: pd.Series, layout: str) -> pd.Series:
    if layout == "serial":
        days = pd.to_timedelta(values.where(values.between(1, 100_000)), "D")
        return (SERIAL_ORIGIN + days).dt.round("s").dt.as_unit("us")
    days = {value: _day(value, layout) for value in values.dropna().unique()}
    return values.map(days).astype("datetime64[us]")


def _day(value: float, layout: str) -> date | None:
    digits, label = LAYOUTS[layout]
    text = format(value, digits)
    if len(text) != int(digits[:2]) or not abs(float(text) - value) < 1e-6 or value < 0:
        return None
    if layout == "yyyymmm" and text[4] != "0":
        return None
    day = Label.of(label.format(*text)).day(None, "p" if layout == "yyyypp" else "m")
    return day if day and day.year in YEARS else None


def find_layout(
    values: pd.Series, layouts: list[str], order: str | None, checks: Checks
) -> str | None:
    """The first of these layouts that every value fits."""
    distinct = values.dropna().drop_duplicates()
    fitting = [each for each in layouts if all(_day(value, each) for value in distinct)]
    if "yymm" in fitting and (distinct // 100).nunique() == 1:  # 2001 to 2012 are years.
        fitting.remove("yymm")
    if fitting[:2] == ["ddmmyyyy", "mmddyyyy"]:
        if order not in ("day_first", "month_first"):
            checks.ask(distinct, ASK_ORDER)
        return fitting[order == "month_first"]
    return fitting[0] if fitting and len(distinct) else None
