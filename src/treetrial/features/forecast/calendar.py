"""Features from the calendar."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.features.forecast.context import ForecastContext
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


def _part(context: ForecastContext, part: str) -> Floats:
    which, times = context.times
    return np.asarray(PARTS[part](times), float)[which]
