"""Public holidays."""

from collections import Counter
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from dateutil.easter import easter

from treetrial.arrays import Floats
from treetrial.data.checks import Checks
from treetrial.errors import InputError, listing, suggest

NEAR = 14  # Further from a holiday than this many days, all are alike.
MOVING = 10  # days between a holiday's earliest and latest dates


def _calendar(place: str, years: range = range(0)) -> Any:
    """The holidays of a country, or of one of its regions, given in any letter case."""
    from holidays import country_holidays

    country, _, region = place.partition("-")
    try:
        national = country_holidays(country.upper())
    except NotImplementedError as error:
        raise InputError(f"holidays: {error}. Give a code such as GB, or AU-VIC") from None
    names = [*national.subdivisions_aliases, *national.subdivisions]
    subdiv = {name.casefold(): name for name in names}.get(region.casefold(), region.upper())
    try:
        return country_holidays(country.upper(), subdiv or None, years, language="en_US")
    except NotImplementedError:
        places = [f"{country.upper()}-{name}" for name in national.subdivisions]
        problem = f"holidays: {country.upper()} has no region {region!r}"
        raise InputError(f"{problem}. {suggest(place, places)}") from None


def note_regional_holidays(times: pd.Series, place: str, checks: Checks) -> None:
    """A country alone has only the days that all of it keeps. Say which others that leaves out."""
    if "-" in place or times.dtype.kind != "M" or times.isna().all():
        return
    years = range(times.min().year, times.max().year + 1)
    national, missed = _calendar(place, years), dict[str, dict[date, str]]()
    for region in (f"{place.upper()}-{name}" for name in national.subdivisions):
        days = sorted(_calendar(region, years).items())
        if own := {day: name for day, name in days if day not in national}:
            missed[region] = own
    if missed:
        names = Counter(name for own in missed.values() for name in dict.fromkeys(own.values()))
        checks.note(
            "holidays",
            times.name,
            f"'holidays: {place}' leaves out the days that only some regions keep, such as "
            f"{listing(name for name, _ in names.most_common())}. To count a region's, set "
            f"'holidays' to one of {listing(missed, 20)}",
        )


def moving_holidays(place: str) -> list[str]:
    """The names of those that do not keep to one week of the year, as Easter and Ramadan do not."""
    calendar, days = _calendar(place, range(2010, 2025)), dict[str, dict[int, int]]()
    for day in sorted(calendar):
        for name in calendar.get_list(day):
            days.setdefault(name, {}).setdefault(day.year, day.timetuple().tm_yday)
    yearly = {name: list(own.values()) for name, own in days.items() if len(own) > 12}
    moving = [name for name, own in yearly.items() if np.ptp(own) > MOVING]
    # Holidays that keep their distance from each other, as those of Easter do, need one feature.
    shapes = {tuple(np.diff(yearly[name])): name for name in reversed(moving)}
    return sorted(shapes.values())


def _years_around(days: pd.DatetimeIndex) -> range:
    years = days.dropna().year
    return range(years.min() - 1, years.max() + 2) if len(years) else range(0)


def days_from(name: str | None, times: pd.DatetimeIndex, place: str | None, reach: int) -> Floats:
    """Days since the nearest holiday of this name, or Easter: negative before it, missing far from it."""
    days = times.tz_localize(None).normalize()
    years = _years_around(days)
    listed = _calendar(str(place), years).get_named(name, "exact") if name else map(easter, years)
    dates = np.append(np.array(sorted(listed), "datetime64[D]").astype(float), np.inf)
    gaps = days.to_numpy().astype("datetime64[D]").astype(float)[:, None] - dates
    nearest = np.take_along_axis(gaps, np.abs(gaps).argmin(axis=1)[:, None], 1)[:, 0]
    return np.where(np.abs(nearest) <= reach, nearest, np.nan)


def days_around_holidays(times: pd.DatetimeIndex, place: str) -> tuple[Floats, Floats]:
    """Days until the next public holiday, and since the last. Both are 0 on one."""
    days = times.tz_localize(None).normalize()
    listed = sorted(_calendar(place, _years_around(days)))
    dates = np.concatenate([[-np.inf], np.array(listed, "datetime64[D]").astype(float), [np.inf]])
    today = days.to_numpy().astype("datetime64[D]").astype(float)
    until = dates[np.searchsorted(dates, today)] - today
    since = today - dates[np.searchsorted(dates, today, "right") - 1]
    return np.minimum(until, NEAR), np.minimum(since, NEAR)
