"""Columns of dates, times and periods."""

from contextlib import suppress
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from treetrial.data.checks import Checks
from treetrial.data.formats.base import ValueFormat
from treetrial.data.formats.calendar import NUMBERED, ORDERS, Label
from treetrial.data.formats.cells import by_type, cast, for_each_distinct, text_cells
from treetrial.data.formats.date_numbers import ASK_ORDER, parse_date_numbers
from treetrial.data.formats.timestamps import split_timestamps

NUMBER = r"[0-9]+(?:[.,][0-9]+)?"
YEARLESS = r"\d[ -][a-z]+|[a-z]{3,}[ -]\d"
FEWEST_WHOLE_YEARS = 3
FEWEST_FREE_YEARS = 5  # of a century, for the years that are used to show where it begins


class DateFormat(ValueFormat):
    noun: ClassVar = "a date"
    kind: Literal["date"] = "date"
    order: str | None = None  # of the numbers in 03/04/25
    first_year: int = 1950  # of the hundred that two digits can stand for
    dotted: bool = False  # whether training wrote dates with dots, so that its order holds for them
    part: str = "m"  # what the 04 of 2025-04 counts: months, weeks, periods, or the year's end
    layout: str | None = None  # of dates that are written as numbers
    periods: bool = False  # whether the cells name periods, as 2025Q1 does, and not days
    zone: str | None = None
    aware: bool = False  # whether times with offsets keep the zone, or show its wall clock
    # With no zone, the two kinds of time cannot be compared, so only training's kind fits.
    offsets: Literal["needed", "barred"] | None = None

    @classmethod
    def fit(
        cls,
        cells: pd.Series,
        order: str | None,
        first_year: int | None,
        zone: str | None,
        layout: str | None,
        checks: Checks,
    ) -> Self:
        """`order`, `first_year` and `zone` are the study's."""
        text = text_cells(cells).dropna()
        labels = _labels(text[:0] if layout else text)
        order = _order(labels, text, order, checks)
        periods = isinstance(cells.dtype, pd.PeriodDtype) or any(each.is_period for each in labels)
        periods |= bool(layout and layout != "serial" and "dd" not in layout)
        dotted, part = bool(_by_dots(list(text[labels.index]))), _part(labels)
        own = cls(order=order, dotted=dotted, part=part, layout=layout, periods=periods, zone=zone)
        stamps = own._stamps(cells)
        short = {row: each.fields(order).get("y") for row, each in labels.items()}
        short_years = pd.Series(short, dtype=float).dropna()
        whole = stamps["wall"] if short_years.empty else _with_whole_years(labels, order)
        first_year = first_year or _first_year(short_years, whole, text, checks)
        if len(short_years):
            span = f"{first_year} to {first_year + 99}"
            checks.note("century", cells.name, f"Two-digit years were read as {span}")
        timed, shifts = stamps["timed"].astype(bool), stamps["offset"].dropna()
        if len(shifts) and not zone:
            checks.ask(
                cells[timed & stamps["offset"].isna()],
                "has no offset, though other times have one. Name its zone in the study, as in "
                "'timezone: Europe/Berlin' or 'timezone: UTC'",
            )
        if len(shifts):
            message = f"Times have offsets, and days are cut in {zone or 'UTC'}"
            checks.note("timezone", cells.name, message)
        offsets = "needed" if shifts.any() else None if len(shifts) else "barred"
        clock = {"aware": bool(zone and len(shifts)), "offsets": None if zone else offsets}
        return own.model_copy(update={"first_year": first_year, **clock})

    def read(self, cells: pd.Series, separator: str, checks: Checks) -> pd.Series:
        if self.order or self.layout or not self.format_1:
            return super().read(cells, separator, checks)
        # Format 1 let a new file's dates show an order that training had left open.
        proofs = _proofs(_labels(text_cells(cells).dropna()))
        order = max(proofs, key=proofs.__getitem__)
        own = self.model_copy(update={"order": order}) if proofs[order] else self
        return ValueFormat.read(own, cells, separator, checks)

    def parse(self, cells: pd.Series, separator: str) -> pd.Series:
        stamps = self._stamps(cells)
        wall, offset, zone = stamps["wall"], stamps["offset"], self.zone or "UTC"
        if self.offsets == "needed":
            wall = wall.mask(stamps["timed"].astype(bool) & offset.isna())
        elif self.offsets == "barred":
            wall = wall.mask(offset.abs() > 0)
        if offset.isna().all():
            return wall.rename(cells.name)
        instants = (wall - _seconds(offset)).dt.tz_localize("UTC").dt.tz_convert(zone)
        if self.aware:
            local = wall.mask(offset.notna()).dt.tz_localize(zone, "NaT", "NaT")
            return instants.fillna(local).rename(cells.name)
        return instants.dt.tz_localize(None).fillna(wall).rename(cells.name)

    def _stamps(self, cells: pd.Series) -> pd.DataFrame:
        """Each cell's `wall` clock and `offset`, and whether it is `timed` or only a day."""
        stamps = pd.concat(map(self._stamps_of_one_type, by_type(cells)))
        return stamps.reindex(cells.index).fillna({"timed": False})

    def _stamps_of_one_type(self, cells: pd.Series) -> pd.DataFrame:
        if cells.dtype == "str":
            if (plain := _plain_times(cells)) is None:
                return for_each_distinct(cells, self._stamps_of_text)
            cells = plain
        elif isinstance(cells.dtype, pd.PeriodDtype):
            cells = cells.dt.start_time
        elif cells.dtype.kind in "fiu":
            cells = self._from_numbers(cells.astype(float))
        elif cells.dtype.kind != "M":
            cells = pd.Series(pd.NaT, cells.index, "datetime64[us]")
        wall, offset = cells.dt.tz_localize(None), np.nan
        if cells.dt.tz:
            offset = (wall - cells.dt.tz_convert(None)).dt.total_seconds()
        timed = wall.notna() & (wall != wall.dt.normalize())
        return pd.DataFrame({"wall": wall.dt.as_unit("us"), "offset": offset, "timed": timed})

    def _from_numbers(self, values: pd.Series) -> pd.Series:
        own = parse_date_numbers(values, self.layout or "yyyymmdd")
        return own.fillna(parse_date_numbers(values[own.isna()], "yyyymmdd"))

    def _stamps_of_text(self, text: pd.Series) -> pd.DataFrame:
        parts = split_timestamps(text)
        days = for_each_distinct(
            parts["day"], lambda each: each.map(self._day).astype("datetime64[us]")
        )
        numbers = text[text.str.fullmatch(NUMBER if self.layout else r"[0-9]{8}")]
        days[numbers.index] = self._from_numbers(numbers.str.replace(",", ".").astype(float))
        wall, timed = days + _seconds(parts["time"].fillna(0)), parts["time"].notna()
        return pd.DataFrame({"wall": wall, "offset": parts["offset"], "timed": timed})

    def _day(self, text: str) -> object:
        label = Label.of(text)
        if label.shape == "Y" and not self.periods:
            return None
        order = self.order if self.order and self.dotted else _by_dots([text]) or self.order
        return label.day(order, self.part, self.first_year)

    def problem(self, cell: pd.Series, separator: str) -> str:
        advice = "Write it as the others are, or as 2025-04-03"
        if self._stamps(cell)["wall"].notna().all():
            reasons = {
                "needed": "has no offset, as training's times had",
                "barred": "has an offset, which training's times lacked",
                None: "is skipped or repeated when the clocks change, and has no offset",
            }
            return f"{reasons[self.offsets]}. Write it as the others are"
        for label in _labels(text_cells(cell)):
            if label.needs_order and any(label.day(order) for order in ORDERS):
                if not self.order:
                    return (
                        "could start with the day or the month: write it as 2025-04-03, or set 'dates' "
                        "and run the study again"
                    )
                start = self.order.removesuffix("_first")
                return f"does not start with the {start}, as this column's dates do. {advice}"
        return super().problem(cell, separator)


def _seconds(values: pd.Series) -> pd.Series:
    return (values * 1e6).round().astype("timedelta64[us]")


def _plain_times(text: pd.Series) -> pd.Series | None:
    with suppress(pa.ArrowInvalid):
        return cast(text, pa.timestamp("us"))
    return None


def _labels(text: pd.Series) -> pd.Series:
    """The distinct days and periods, each under its first row. Plain ISO dates have nothing to settle."""
    others = text[~text.str.match(r"\d{4}-\d\d-\d\d(?:$|[ T])")].drop_duplicates()
    days = split_timestamps(others)["day"].dropna().drop_duplicates()
    return pd.Series([Label.of(day) for day in days], days.index, object)


def mostly_dates(text: pd.Series) -> bool:
    """Whether most of these cells are days or periods, in some order of their numbers."""
    worded = text[text.str.contains(r"\d\d|[０-９]") & ~text.str.fullmatch(NUMBER)]
    if len(worded) <= len(text) / 2 or _plain_times(worded) is not None:
        return len(worded) > len(text) / 2
    days = split_timestamps(worded)["day"].dropna()
    labels = {day: Label.of(day) for day in days.unique()}
    # Days without a year, Jan-01 to Jan-31, would pass for the months of 31 years.
    short = [each.fields(None)["y"] for each in labels.values() if each.shape in ("bn", "nb")]
    yearless = short and 1 <= min(short) <= 7 and 28 <= max(short) <= 31
    if yearless or text.str.fullmatch(YEARLESS, case=False).any():
        return False
    known = [day for day, label in labels.items() if label.shape != "?"]
    readings = [(order, part) for order in ORDERS for part in "mwp"]
    valid = {day for day in known if any(labels[day].day(*each) for each in readings)}
    return sum(day in valid for day in days) > len(text) / 2


def _part(labels: pd.Series) -> str:
    fields = [each.fields(None) for each in labels if each.shape in NUMBERED]
    if fields and all(each["m"] == (each["Y"] + 1) % 100 for each in fields):
        return "e" if len(fields) > 1 else "m"
    numbers = [each["m"] for each in fields if each["m"] <= 53]
    if max(numbers, default=0) == 13 and numbers.count(13) > len(numbers) / 26:
        return "p"
    return "w" if sum(each > 12 for each in numbers) > len(numbers) / 10 else "m"


def _by_dots(days: list[str]) -> str | None:
    """No country writes the month first with dots."""
    return "day_first" if days and all(day.count(".") >= 2 for day in days) else None


def _proofs(labels: pd.Series) -> dict[str, int]:
    """How many distinct dates allow each order, and not the other."""
    days = [(each.day("day_first"), each.day("month_first")) for each in labels if each.needs_order]
    return {
        "day_first": sum(bool(first and not second) for first, second in days),
        "month_first": sum(bool(second and not first) for first, second in days),
    }


def _order(labels: pd.Series, text: pd.Series, given: str | None, checks: Checks) -> str | None:
    """One order holds for the whole column. The study's counts unless the column disproves it."""
    own = labels[[each.needs_order for each in labels]]
    fitting = {order: sum(bool(each.day(order)) for each in own) for order in ORDERS}
    possible = [order for order in ORDERS if fitting[order] == max(fitting.values())]
    if given in possible or not len(own):
        return given if given in ORDERS else None
    by_position = zip(*(each.numbers for each in own), strict=True)
    firsts, _, lasts = (len(set(numbers)) for numbers in by_position)
    if "year_first" in possible and len(possible) > 1 and lasts > max(firsts, 12):
        checks.ask(
            text[own.index],
            "could start with the year or end with it. Set 'dates: year_first', 'dates: day_first' "
            "or 'dates: month_first' in the study",
        )
    if possible[:2] == ["day_first", "month_first"] and not _by_dots(list(text[own.index])):
        differing = [each.day("day_first") != each.day("month_first") for each in own]
        checks.ask(text[own.index[differing]], ASK_ORDER)
    start = possible[0].removesuffix("_first")
    checks.note("date_format", text.name, f"Dates were read with the {start} first")
    return possible[0]


def _with_whole_years(labels: pd.Series, order: str | None) -> pd.Series:
    days = [each.day(order) for each in labels if "Y" in each.shape]
    return pd.Series(days, dtype="datetime64[us]")


def _first_year(short: pd.Series, whole: pd.Series, text: pd.Series, checks: Checks) -> int:
    """The hundred years around the column's own, found without a look at today's date."""
    if short.empty or whole.count() >= FEWEST_WHOLE_YEARS:
        years = whole.dropna().dt.year
        return int(sum(years.quantile([0.01, 0.99])) // 2) - 49 if len(years) else 1950
    used = np.unique(short).astype(int)
    gaps = np.diff(used, append=used[0] + 100)
    widest = int(gaps.argmax())
    start, end = used[(widest + 1) % len(used)], used[widest]
    # Years that run through 00 lie around 2000. Others must be early or late in their century.
    unclear = gaps.max() < FEWEST_FREE_YEARS or (start <= end and 40 <= end < 70)
    if unclear or (gaps > gaps.max() / 2).sum() > 1:
        checks.ask(
            text[short.index],
            "has a two-digit year, and the column does not show its century. Name the earliest "
            "year that it can stand for in the study, as in 'first_year: 1930'",
        )
    century = 2000 if start <= end < 40 else 1900
    return int(century + start - (gaps.max() - 1) // 2)
