"""Local times within a day. When the clocks go back, one hour comes twice."""

import pandas as pd

from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks

HOUR = pd.Timedelta(hours=1)
AUTUMN = (3, 4, 9, 10, 11)  # north or south of the equator
NIGHT = (0, 1, 2, 3, 23)


def in_zone(table: pd.DataFrame, study: TableSettings, checks: Checks) -> pd.Series:
    """Hourly or finer times with no offset become instants in the study's zone, if it has one."""
    times = table[study.time]
    if not (study.timezone and _is_hourly_wall_clock(times, study)):
        return times
    if (local := localised(table, study)).hasnans:
        first = f"row {local.isna().idxmax()} has a time that {study.timezone} skips"
        checks.note("timezone", study.time, f"Read as a clock that never changes, since {first}")
        return times
    return local


def localised(table: pd.DataFrame, study: TableSettings) -> pd.Series:
    """A series' rows are in summer time until its clock steps back. A skipped time becomes missing."""
    times, zone = table[study.time], study.timezone
    twice = times.dt.tz_localize(zone, "NaT", "shift_forward").isna() & times.notna()
    steps = times.diff()
    newest_first = (steps < pd.Timedelta(0)).sum() > (steps > pd.Timedelta(0)).sum()
    own = times[twice][:: -1 if newest_first else 1]
    nights = [own.dt.normalize(), *(table[key][own.index] for key in study.series)]
    # An export that is sorted by the wall clock has each time's two rows side by side.
    again = own.groupby([*nights, own]).cumcount() > 0
    stepped_back = (own.groupby(nights).diff() < pd.Timedelta(0)).groupby(nights).cummax()
    in_turn = own.groupby([*nights, own]).transform("size").max() <= 2 and again.mean() > 0.3
    winter = (again if in_turn else stepped_back).reindex(times.index, fill_value=False)
    return times.dt.tz_localize(zone, ~winter.to_numpy(bool), "NaT")


def require_zone(table: pd.DataFrame, study: TableSettings, checks: Checks) -> None:
    """Rows that repeat only on autumn nights are two hours each, which summing would make one."""
    times = table[study.time]
    if study.timezone or not _is_hourly_wall_clock(times, study):
        return
    repeats = times[table.duplicated([*study.series, study.time])]
    autumn_nights = repeats.dt.month.isin(AUTUMN) & repeats.dt.hour.isin(NIGHT)
    if (autumn_nights & (repeats.dt.day_of_week > 4)).all():
        checks.ask(
            repeats,
            "comes twice, as an hour does when the clocks go back. Name the zone in the study, as in "
            "'timezone: Europe/Berlin'",
        )


def _is_hourly_wall_clock(times: pd.Series, study: TableSettings) -> bool:
    if times.dtype.kind != "M" or times.dt.tz:
        return False
    if study.period:
        return study.period.endswith(("hour", "min"))
    return bool(times.drop_duplicates().sort_values().diff().median() <= HOUR)
