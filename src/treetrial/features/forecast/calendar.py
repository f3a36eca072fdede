"""Features from the calendar."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.features.forecast.context import ForecastContext
from treetrial.features.forecast.holidays import NEAR, days_from, moving_holidays
from treetrial.features.transformers import Features

PARTS: dict[str, Callable[[pd.DatetimeIndex], Floats]] = {
    "time_of_day": lambda times: times.hour + times.minute / 60,
    "weekday": lambda times: times.day_of_week,
    "day": lambda times: times.day,
    "month": lambda times: times.month,
    "day_of_year": lambda times: times.day_of_year,
}


def calendar(context: ForecastContext) -> Features:
    chosen, time, step = context.study.history, context.study.time, context.step
    usual = step.calendar + step.yearly * chosen.automatic
    for part in usual if chosen.calendar is None else chosen.calendar:
        yield f"{time}_{part}", partial(_part, context, part)
    if context.study.holidays:
        yield f"{time}_days_to_holiday", lambda: context.holidays[0]
        yield f"{time}_days_since_holiday", lambda: context.holidays[1]
    dated = context.rows[time].dtype.kind == "M"
    if dated and chosen.automatic and chosen.calendar is None and step.year >= 4:
        for name in [None, *(moving_holidays(place) if (place := context.study.holidays) else ())]:
            yield f"{time}_days_from_{name or 'Easter'}", partial(_days_from, context, name)


def _days_from(context: ForecastContext, name: str | None) -> Floats:
    which, times = context.times
    reach = NEAR + context.panel.frequency.length.days
    return days_from(name, times, context.study.holidays, reach)[which]


def _part(context: ForecastContext, part: str) -> Floats:
    which, times = context.times
    return np.asarray(PARTS[part](times), float)[which]
