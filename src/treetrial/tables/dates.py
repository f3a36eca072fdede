"""Columns of dates and times, read as instants in UTC."""

import pandas as pd

from treetrial.tables.checks import Checks

YEAR_LAST = r"^\d{1,2}[./-]\d{1,2}[./-](?:\d{4}|\d{2})(?:[ T,]|$)"
YEAR_FIRST = r"^\d{4}(?:[./年-]\d{1,2}[./月-]\d{1,2}|-\d{2}$|/\d{2}$)"
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
MONTH_NAME = rf"^(?:[a-z]+,? )?(?:\d{{1,2}}[ -]{MONTH}[ ,-]+\d{{2}}|{MONTH}[ -].*\d{{4}})"
OFFSET = r":\d\d(?:\.\d+)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)$"
SERIAL_ORIGIN = "1899-12-30"


def looks_like_date(cells: pd.Series) -> pd.Series:
    return cells.str.contains(f"{YEAR_LAST}|{YEAR_FIRST}|{MONTH_NAME}", case=False)


def read_dates(cells: pd.Series, order: str | None, checks: Checks) -> pd.Series:
    distinct = cells.dropna().drop_duplicates()
    dates = _parse(distinct.where(looks_like_date(distinct)), "ISO8601")
    rest = distinct[dates.isna() & looks_like_date(distinct)]
    if len(rest):
        text = rest.str.replace("[年月]", "-", regex=True).str.replace("日", "")
        year_last = text.str.match(YEAR_LAST)
        day_first = _day_first(cells[cells.isin(rest[year_last])], order, checks)
        others = _parse(text[~year_last], "mixed"), _parse(text[year_last], "mixed", day_first)
        dates = dates.fillna(pd.concat(others))
    checks.refuse(cells[cells.isin(distinct[dates.isna()])], "is not a date")
    return dates.set_axis(distinct).reindex(cells).set_axis(cells.index).rename(cells.name)


def in_zone(instants: pd.Series, cells: pd.Series, zone: str | None, checks: Checks) -> pd.Series:
    """Times with an offset are shown in the study's zone. Those without one are already local."""
    if not cells[:: 1 + len(cells) // 1000].str.contains(OFFSET, case=False).any():
        return instants
    checks.note("timezone", cells.name, f"Times have offsets, and days are cut in {zone or 'UTC'}")
    return instants.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else instants


def _parse(text: pd.Series, layout: str, day_first: bool = False) -> pd.Series:
    dates = pd.to_datetime(text, format=layout, dayfirst=day_first, utc=True, errors="coerce")
    return dates.dt.tz_localize(None).dt.as_unit("us")


def _leading_numbers(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    parts = text.str.extract(r"(\d+).(\d+)").astype(int)
    return parts[0], parts[1]


def proven_order(cells: pd.Series) -> str | None:
    """Whether dates like 03/04/2025 start with the day, if any of them shows it."""
    distinct = cells.dropna().drop_duplicates()
    text = distinct[distinct.str.match(YEAR_LAST)]
    first, second = _leading_numbers(text)
    if (first > 12).any() or (second > 12).any():
        return "day_first" if (first > 12).sum() >= (second > 12).sum() else "month_first"
    return "day_first" if len(text) and text.str.match(r"\d+\.").all() else None


def _day_first(text: pd.Series, order: str | None, checks: Checks) -> bool:
    """One order holds for the whole column."""
    first, second = _leading_numbers(text)
    if order not in ("day_first", "month_first"):
        checks.ask(
            text[first != second],
            "could start with the day or the month. Set 'dates: day_first' or "
            "'dates: month_first' in the study",
        )
    day_first = order != "month_first"
    start = "day" if day_first else "month"
    month = second if day_first else first
    checks.refuse(text[month > 12], f"does not start with the {start}, as this column's dates do")
    checks.note_rows("date_format", text, f"had a date that was read with the {start} first")
    return bool(day_first)


def number_times(values: pd.Series, order: str | None, calendar: bool, checks: Checks) -> pd.Series:
    """Times written as numbers: 20250106 or 202501, a spreadsheet's serial dates, or just a count."""
    if order == "serial":
        checks.refuse(values[~values.between(1, 100_000)], "is not a spreadsheet date")
        dates = pd.to_datetime(values, unit="D", origin=SERIAL_ORIGIN)
        return dates.dt.round("s").dt.as_unit("us")
    if order == "numbers":
        return values
    known = values.dropna()
    for layout, low, high in ("%Y%m%d", 1900_01_01, 2999_12_31), ("%Y%m", 1900_01, 2199_12):
        if len(known) and known.between(low, high).all() and (known % 1 == 0).all():
            dates = _parse(known.astype("int64").astype("str"), layout)
            if dates.notna().all():
                return dates.reindex(values.index)
    if calendar and known.between(1900_01, 2199_53).all() and (known % 100).between(1, 53).all():
        checks.ask(
            known,
            "looks like a year and a week. Write each week's first day instead, or set 'dates: numbers'",
        )
    if calendar and known.between(30_000, 60_000).all():
        checks.ask(
            values,
            "could be a spreadsheet's serial date or a count of periods. Set 'dates: serial' or "
            "'dates: numbers' in the study",
        )
    return values
