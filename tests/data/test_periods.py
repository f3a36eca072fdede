"""The calendars that planners use, and the hour that comes twice."""

import numpy as np
import pandas as pd
import pytest
from helpers import PANEL, dataset_of, notes, panel, read

from treetrial.data.checks import Checks
from treetrial.data.panels.periods import Frequency
from treetrial.errors import InputError


def rows_at(times, items="ab"):
    table = pd.MultiIndex.from_product([times, list(items)], names=["date", "item"]).to_frame(False)
    return table.assign(qty=100.0 + table.index)


def fiscal_ends(weeks, years=7):
    """The sixth year has a 53rd week."""
    lengths = np.tile(weeks, (years, 52 // sum(weeks)))
    lengths[5, -1] += 1
    return pd.Timestamp("2017-01-01") + pd.to_timedelta(7 * lengths.ravel().cumsum(), "D")


WEEKS = pd.date_range("2019-01-07", periods=160, freq="7D")
MONTHS, QUARTERS = (pd.period_range("2016-01", periods=60, freq=step) for step in "MQ")
CALENDARS = {
    "ISO weeks": (WEEKS.strftime("%G-W%V"), 52, {}),
    "numbered weeks": (WEEKS.strftime("%G%V"), 52, {}),
    "weeks said to be numbers": (WEEKS.strftime("%G%V"), 52, {"dates": "numbers"}),
    "weeks moved by holidays": (
        WEEKS + pd.to_timedelta(1 * (np.arange(160) % 17 == 3), "D"),
        52,
        {},
    ),
    "Jan-16": (MONTHS.strftime("%b-%y"), 12, {}),
    "2016.01": (MONTHS.strftime("%Y.%m"), 12, {}),
    "01.2016": (MONTHS.strftime("%m.%Y"), 12, {}),
    "quarters": (QUARTERS.astype(str), 4, {}),
    "numbered quarters": (QUARTERS.strftime("%Y%q"), 4, {}),
    "SAP's months": (MONTHS.strftime("%Y0%m"), 12, {}),
    "1801": (MONTHS.strftime("%y%m"), 12, {}),
    "202013": ([100 * year + at for year in range(2018, 2024) for at in range(1, 14)], 13, {}),
    "2020-P13": ([f"{year}-P{at:02}" for year in range(2018, 2024) for at in range(1, 14)], 13, {}),
    "years": (np.arange(2000, 2025), 1, {}),
    "seasons": ([f"{year}/{year % 100 + 1:02}" for year in range(2000, 2025)], 1, {}),
    "last business days": (pd.date_range("2017-01-01", periods=60, freq="BME"), 12, {}),
    "4-4-5": (fiscal_ends([4, 4, 5]), 12, {}),
    "4-4-5 summed to months": (fiscal_ends([4, 4, 5]), 12, {"period": "month"}),
    "5-4-4": (fiscal_ends([5, 4, 4]), 12, {}),
    "13 periods": (fiscal_ends([4]), 13, {}),
    "fiscal quarters": (fiscal_ends([13]), 4, {}),
}


@pytest.mark.parametrize("name", CALENDARS)
def test_each_label_is_one_period(name):
    times, season, keys = CALENDARS[name]
    table = rows_at(times)
    data = dataset_of(table.sample(frac=1, random_state=0), **PANEL | keys, absent="zero")
    rows = data.labelled()
    assert rows.target.tolist() == table["qty"].tolist()
    assert (rows.target - rows.metadata.baselines["seasonal_naive"])[-2:].tolist() == [
        2 * season
    ] * 2


def test_a_fiscal_calendar_has_gaps_and_a_future():
    ends = fiscal_ends([4, 4, 5])
    filled = read(rows_at(ends[:70].delete(20)), **PANEL, absent="zero")[0]
    assert np.flatnonzero(filled["qty"] == 0).tolist() == [40, 41]
    frequency = Frequency.of(filled["date"], Checks(""))
    assert frequency.periods(pd.Series(ends), Checks("")).tolist() == list(range(len(ends)))


def test_periods_that_fit_no_calendar_are_refused():
    with pytest.raises(InputError, match="fits no calendar"):
        read(rows_at((WEEKS - pd.Timedelta(days=5)).strftime("%Y%U")), **PANEL, dates="numbers")
    with pytest.raises(
        InputError, match=r"fiscal periods, and a calendar quarter holds from 2 to 4"
    ):
        read(rows_at(fiscal_ends([4, 4, 5])), **PANEL, period="quarter")


def test_a_period_shorter_than_the_step_is_refused():
    table = rows_at(QUARTERS.astype(str))
    with pytest.raises(InputError, match=r"would be invented. Remove 'period', or make it longer"):
        read(table, **PANEL, period="month")
    assert len(read(table, **PANEL, period="year")[0]) == len(table) / 4


@pytest.mark.parametrize("step", ["h", "15min"])
@pytest.mark.parametrize("order", ["oldest first", "newest first", "by the wall clock"])
def test_the_repeated_hour_is_two_hours(step, order):
    instants = pd.date_range(
        "2024-10-20", "2024-11-02", freq=step, tz="Europe/Berlin", inclusive="left"
    )
    table = rows_at(instants)
    local = table.assign(date=table["date"].dt.tz_localize(None))
    local = local.sort_values("date", kind="stable") if "wall" in order else local
    local = local[::-1] if "newest" in order else local
    for keys in {}, {"period": "hour"}:
        with pytest.raises(InputError, match=r"clocks go back.*'timezone: Europe/Berlin'"):
            read(local, **PANEL | keys)
        found = read(local, **PANEL | keys, timezone="Europe/Berlin")[0]
        hours = table["date"].dt.tz_convert("UTC").dt.floor("h" if keys else step)
        assert found["qty"].tolist() == table.groupby([hours, "item"])["qty"].sum().tolist()


def test_a_clock_that_never_changes_keeps_its_hours():
    table = rows_at(pd.date_range("2024-03-25", periods=300, freq="h"))
    found, checks, _ = read(table, **PANEL, timezone="Europe/Berlin")
    assert (found["date"].tolist(), "skips" in notes(checks)["timezone"]) == (
        table["date"].tolist(),
        True,
    )


@pytest.mark.parametrize("keys", [{}, {"period": "day"}])
def test_keys_that_differ_in_case_are_not_summed_unasked(keys):
    table = panel(items="aAb")
    with pytest.raises(InputError, match=r"column 'item'.*'case: keep'.*'case: ignore'"):
        read(table, **PANEL | keys)
    assert read(table, **PANEL | keys, case="keep")[0]["qty"].sum() == table["qty"].sum()
    assert dataset_of(table, **PANEL | keys, case="keep").table["series"].nunique() == 3
    assert read(table, **PANEL, period="day", case="ignore")[0]["item"].nunique() == 2
    slip = (
        panel()
        .replace({"item": {"b": "B"}})
        .pipe(lambda rows: rows.assign(item=rows["item"].mask(rows.index == 9, "b")))
    )
    assert read(slip, **PANEL | keys)[0]["item"].nunique() == 2


def test_later_known_values_change_no_earlier_feature():
    table = panel(200).assign(
        price=lambda rows: rows["price"] % 7, out=lambda rows: rows["rain"] > 80
    )
    keys = PANEL | {"known": ["price"], "stockouts": "out"}
    changed = table.assign(price=table["price"].mask(table.index >= 160, 500 + table["rain"] % 3))
    before, after = (
        dataset_of(each, **keys).rows("train").take(np.arange(160)) for each in (table, changed)
    )
    assert before.features.equals(after.features)
    assert before.target.tolist() == after.target.tolist() != table["qty"][:160].tolist()
