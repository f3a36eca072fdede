"""Features for forecasting, from what is known `horizon` periods before each row."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.errors import listing
from treetrial.study import FeatureSettings
from treetrial.tables.checks import Checks
from treetrial.tables.lags import Past
from treetrial.tables.periods import Clock

CALENDAR = {
    "time_of_day": lambda times: times.dt.hour + times.dt.minute / 60,
    "weekday": lambda times: times.dt.day_of_week,
    "day": lambda times: times.dt.day,
    "month": lambda times: times.dt.month,
}


def panel_features(
    table: pd.DataFrame, others: list[str], study: FeatureSettings, checks: Checks, new: int = 0
) -> tuple[list[pd.Series], pd.DataFrame]:
    """The features, and the forecasts of the naive baselines. `others` enter only as history.

    The last `new` rows are to be forecast: they have no target, and no say in the step.
    """
    times, horizon, old = table[study.time], study.horizon or 1, len(table) - new
    series, clock = _series_numbers(table, study.series, checks), Clock.of(times[:old], checks)
    period, step = clock.periods(times, checks), clock.step
    if new:
        far = period[old:] > period[table[study.target].notna()].max() + horizon
        checks.refuse(times[old:][far], f"is further ahead than the horizon of {horizon}")
    else:
        _check_periods(table, series, period, study, checks)
    chosen = study.history
    lags = step.lags_known(horizon) if chosen.lags is None else chosen.lags
    means = step.means if chosen.means is None else chosen.means
    calendar = step.calendar if chosen.calendar is None else chosen.calendar
    if calendar and times.dtype.kind != "M":
        raise checks.error(f"history.calendar needs dates, but column {study.time!r} holds numbers")
    past = Past(series, period, table[study.target].to_numpy(), horizon)
    built: dict[str, Floats] = {f"{study.time}_{part}": CALENDAR[part](times) for part in calendar}
    built |= {f"{study.target}_lag_{lag}": past.lag(lag) for lag in lags}
    built |= {f"{study.target}_mean_{span}": past.trailing_mean(span) for span in means}
    features = [table[name] for name in study.series + study.known]
    features += [pd.Series(values, table.index, float, name) for name, values in built.items()]
    features += [_last_seen(table[name], series, period, horizon) for name in others]
    last = past.last()
    if new:
        checks.refuse(times[old:][np.isnan(last[old:])], "is for a series with no history")
    naive = {
        "last_value": last,
        "seasonal_naive": past.lag(step.season_known(horizon)),
        "trailing_mean": past.trailing_mean(step.means[0]),
    }
    forecasts = {name: np.where(np.isnan(values), last, values) for name, values in naive.items()}
    return features, pd.DataFrame(forecasts, table.index)


def _series_numbers(table: pd.DataFrame, keys: list[str], checks: Checks) -> Ints:
    for key in keys:
        checks.refuse(table[key][table[key].isna()], "names no series")
    if not keys:
        return np.zeros(len(table), "int64")
    return table.groupby(keys, dropna=False).ngroup().to_numpy()


def _check_periods(
    table: pd.DataFrame, series: Ints, period: Ints, study: FeatureSettings, checks: Checks
) -> None:
    slots = pd.DataFrame({"series": series, "period": period})
    repeats = table.loc[slots.duplicated().to_numpy(), [*study.series, study.time]]
    if len(repeats):
        keys = [
            f"{' / '.join(map(str, key))} (row {row})" for row, *key in repeats[:5].itertuples()
        ]
        raise checks.error(
            f"{len(repeats):,} rows repeat a series and time, such as {listing(keys)}. "
            "'series' must list all the columns that tell series apart"
        )
    spans = slots.groupby("series")["period"].agg(["min", "max"])
    if absent := (spans["max"] - spans["min"] + 1).sum() - len(table):
        checks.note("absent_periods", study.time, f"{absent:,} absent periods count as unknown")


def _last_seen(column: pd.Series, series: Ints, period: Ints, horizon: int) -> pd.Series:
    positions = np.where(column.notna(), np.arange(len(column)), np.nan)
    last = np.nan_to_num(Past(series, period, positions, horizon).last(), nan=-1).astype("int64")
    values = column.array.take(last, allow_fill=True)
    return pd.Series(values, column.index, name=f"{column.name}_last")
