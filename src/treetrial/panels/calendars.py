"""What the calendar says of a time."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.errors import InputError

NEAR = 14  # Further from a holiday than this many days, all are alike.
PARTS: dict[str, Callable[[pd.DatetimeIndex], Floats]] = {
    "time_of_day": lambda times: times.hour + times.minute / 60,
    "weekday": lambda times: times.day_of_week,
    "day": lambda times: times.day,
    "month": lambda times: times.month,
    "day_of_year": lambda times: times.day_of_year,
}


def days_around_holidays(times: pd.DatetimeIndex, place: str) -> tuple[Floats, Floats]:
    """Days until the next public holiday, and since the last. Both are 0 on one."""
    from holidays import country_holidays

    country, _, region = place.upper().partition("-")
    days = times.tz_localize(None).normalize()
    years = range(days.year.min() - 1, days.year.max() + 2) if days.notna().any() else []
    try:
        listed = sorted(country_holidays(country, subdiv=region or None, years=years))
    except NotImplementedError as error:
        raise InputError(f"holidays: {error}. Give a code such as GB, or AU-VIC") from None
    dates = np.concatenate([[-np.inf], np.array(listed, "datetime64[D]").astype(float), [np.inf]])
    today = days.to_numpy().astype("datetime64[D]").astype(float)
    until = dates[np.searchsorted(dates, today)] - today
    since = today - dates[np.searchsorted(dates, today, "right") - 1]
    return np.minimum(until, NEAR), np.minimum(since, NEAR)
