"""Labels that arrive late. A row's label is final `label_delay` after its time, and not before."""

import pandas as pd

from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks


def label_times(times: pd.Series, study: FeatureSettings) -> pd.Series:
    """When each row's label is known. With dates, the delay is in days."""
    if times.dtype.kind != "M":
        return times + study.label_delay
    return times + pd.Timedelta(days=min(study.label_delay, 36_500)).as_unit("s")


def is_final(times: pd.Series, study: FeatureSettings, checks: Checks) -> pd.Series:
    """Whether each label was final when its file was written: at `as_of`, or at its last time."""
    return label_times(times, study) <= _export_time(times, study.as_of, checks)


def mature_rows(table: pd.DataFrame, study: FeatureSettings, checks: Checks) -> pd.Series:
    """A young row's label is not trusted even if positive: keeping those alone would raise the rate."""
    times = table[study.time]
    mature = is_final(times, study, checks)
    young = times[~mature & table[study.target].notna()]
    checks.set_aside("immature", young, "having a label that had not matured")
    return mature


def _export_time(times: pd.Series, given: str | None, checks: Checks) -> pd.Timestamp | float:
    if given is None:
        return times.max()
    dated = times.dtype.kind == "M"
    try:
        if dated:
            return pd.to_datetime(given, format="ISO8601").tz_localize(times.dt.tz)
        return float(given)
    except ValueError, TypeError:
        like = "a date such as 2025-04-30" if dated else "a number"
        problem = f"'as_of' must be {like}, like column {times.name!r}, not {given!r}"
        raise checks.error(problem) from None
