"""The inputs on which other forecasting tools went wrong."""

import numpy as np
import pandas as pd
import pytest
from helpers import PANEL, dataset_of, named_features, panel, read

from treetrial.data.generators import as_published, sales
from treetrial.errors import InputError

PLAIN = {"history": {"lags": [1, 3, 7], "means": [2]}}


def rows_of(table, *splits, **keys):
    rows = named_features(dataset_of(table, **PANEL | PLAIN | keys))
    return rows[rows["split"].isin(splits or ["train", "later"])]


def notes_of(table, **keys):
    repaired, checks, _ = read(table, **PANEL | keys)
    return repaired, {note["check"]: note["message"] for note in checks.notes}


def test_lags_go_by_the_calendar():
    table = panel().drop(index=[4, 6])  # item a has sales on 1, 2 and 5 March
    fifth = rows_of(table).query("item == 'a'").iloc[2]
    assert np.isnan(fifth["qty_lag_1"])
    assert fifth["qty_lag_3"] == fifth["last_value"] == table["qty"][2]
    assert notes_of(table)[1]["absent_periods"] == "2 absent periods count as unknown"
    assert rows_of(table, absent="zero").query("item == 'a'")["qty_lag_1"].iloc[4] == 0


def test_zeros_run_from_a_launch_to_the_end_of_the_panel():
    table = panel().query("item == 'a' or '2025-03-11' <= date <= '2025-03-20'")
    repaired, notes = notes_of(table, absent="zero", known=["price"])
    own = repaired.query("item == 'b'")
    assert (len(own), own["qty"][10:].sum(), own["price"][9:].nunique()) == (50, 0, 1)
    assert [notes[each][:2] for each in ("absent_periods", "launches", "delistings")] == [
        "40",
        "1 ",
        "1 ",
    ]


def test_a_young_item_borrows_from_no_other():
    young = rows_of(panel().query("item == 'a' or date >= '2025-03-20'")).query("item == 'b'")
    assert young["qty_lag_7"].isna().tolist()[:8] == [True] * 7 + [False]
    assert young["age"].iloc[0] == 0


def test_each_target_date_has_its_own_known_values_and_other_columns_are_history():
    table = panel()
    test = rows_of(table, "test", horizon=7, known=["price"])
    assert test["price"].tolist() == table["price"][test.index - 2].tolist()
    assert test["date_lead"].tolist()[:14:2] == [1, 2, 3, 4, 5, 6, 7]
    at_origin = test.index - 2 - 2 * test["date_lead"].to_numpy(int)
    assert test["rain_last"].tolist() == table["rain"][at_origin].tolist()
    assert "rain" not in test


def test_a_gap_is_counted_in_periods_whatever_the_number_of_series():
    rows = rows_of(panel(100, items="abcdefgh"), "train", "valid", "test", gap=12, horizon=2)
    assert set(rows["period"] - rows["origin"]) == {13, 14}
    times = rows.groupby("split")["period"]
    assert (
        times.min()["valid"] - times.max()["train"]
        == times.min()["test"] - times.max()["valid"]
        == 13
    )


@pytest.mark.parametrize(
    ("step", "season"), [("D", 7), ("W", 52), ("MS", 12), ("ME", 12), ("6h", 28), ("5min", 2016)]
)
def test_the_season_follows_the_step(step, season):
    table = panel(max(120, 2 * season), step)
    table["qty"] = table["qty"] / 100 + table["price"][table.index % (2 * season)].to_numpy()
    assert (
        rows_of(table, history={})["seasonal_naive"].iloc[-1] == table["qty"].iloc[-1 - 2 * season]
    )
    assert (
        notes_of(table.drop(index=[10, 11]), absent="zero")[0]["date"].tolist()
        == table["date"].tolist()
    )


def test_two_rows_for_one_series_and_date_are_listed_or_summed():
    table = pd.concat([panel(), panel()[3:4]])
    with pytest.raises(InputError, match=r"b / 2025-03-02.* \(row 122\).*set 'period'"):
        notes_of(table)
    assert notes_of(table, period="day")[0]["qty"].iloc[3] == 2 * table["qty"].iloc[3]


def test_a_log_is_summed_without_its_partial_last_day():
    random = np.random.default_rng(0)
    stamps = pd.Timestamp("2025-03-01") + pd.to_timedelta(
        np.sort(random.uniform(0, 30.4, 4000)), "D"
    )
    log = pd.DataFrame(
        {
            "date": stamps.round("s"),
            "item": random.choice(["a", "b"], 4000),
            "qty": random.integers(-1, 5, 4000),
        }
    )
    for returns, qty in ("keep", log["qty"]), ("ignore", log["qty"].clip(lower=0)):
        repaired, notes = notes_of(log, period="day", returns=returns)
        expected = qty.groupby([log["date"].dt.date, log["item"]]).sum()
        assert repaired["qty"].tolist() == expected.tolist()[:-2]
        assert {"partial_period", "returns", "summed"} <= set(notes)
    assert len(notes_of(log, period="15min")[0]) > 5000


def test_days_are_cut_in_the_stated_zone_across_daylight_saving():
    hours = pd.date_range(
        "2025-03-01", "2025-04-15", freq="h", tz="Europe/Berlin", inclusive="left"
    )
    log = pd.DataFrame(
        {"date": hours.tz_convert("Asia/Kolkata").astype(str), "item": "a", "qty": 1}
    )
    days = notes_of(log, period="day", timezone="Europe/Berlin")[0].set_index("date")["qty"]
    assert days[days != 24].to_dict() == {pd.Timestamp("2025-03-30"): 23}
    hourly = rows_of(log.assign(qty=np.arange(len(log))), timezone="Europe/Berlin")
    assert hourly["date_time_of_day"].tolist() == hours.hour.tolist()
    assert (hourly["target"] - hourly["qty_lag_1"])[1:].eq(1).all()
    midnights = log[hours.hour == 0].assign(date=hours[hours.hour == 0].astype(str))
    assert len(notes_of(midnights, timezone="Europe/Berlin")[0]) == 45
    with pytest.raises(InputError, match="set 'timezone'"):
        notes_of(midnights)


def test_holidays_and_the_distance_to_them():
    rows = rows_of(panel(100), holidays="gb-eng").query("item == 'a'").set_index("time")
    around = rows[["date_days_to_holiday", "date_days_since_holiday"]]
    assert around["2025-04-17":"2025-04-19"].to_numpy().tolist() == [[1, 14], [0, 0], [2, 1]]
    with pytest.raises(InputError, match=r"holidays: .*XX"):
        rows_of(panel(), holidays="XX")


def test_infinity_and_a_mistyped_year_are_located():
    with pytest.raises(InputError, match="'qty', row 7: 'inf'"):
        notes_of(
            panel()
            .astype({"qty": float})
            .assign(qty=lambda rows: rows["qty"].mask(rows.index == 5, np.inf))
        )
    table = panel()
    table.loc[9, "date"] = pd.Timestamp("2205-03-05")
    with pytest.raises(
        InputError, match=r"'date', row 11: '2205-03-05.* periods from the other rows"
    ):
        notes_of(table, absent="zero")


def test_lag7_is_computed_not_read():
    table, _ = sales(42)
    keys = {
        "target": "y",
        "time": "business_date",
        "series": ["sku_id", "store_id"],
        "history": {"means": [7]},
    }
    rows = rows_of(as_published(table.assign(lag7=0)), **keys)
    by_pandas = table.groupby(keys["series"])["y"].transform(lambda y: y.shift().rolling(7).mean())
    np.testing.assert_allclose(rows["y_mean_7"], by_pandas)
    np.testing.assert_allclose(table["lag7"], by_pandas)


def test_one_items_promotion_does_not_mark_the_others_zeros():
    table = panel(items="abcd").query("rain > 30")
    table["promo"] = np.where(table["item"] == "a", "bogo", None)
    table["holiday"] = table["date"].dt.day % 9 == 0
    table["part"] = np.take(["train", "valid", "test"], np.digitize(table.index, [160, 200]))
    repaired, _ = notes_of(
        table, absent="zero", known=["promo", "holiday"], split={"column": "part"}
    )
    assert repaired["promo"].notna().equals(repaired["item"] == "a")
    assert repaired.groupby("date")[["holiday", "part"]].nunique(dropna=False).eq(1).all(axis=None)


def test_a_blank_amount_is_no_zero():
    table = panel(70).assign(qty=10.0)
    table.loc[[30, *range(124, 140)], "qty"] = np.nan
    weeks = notes_of(table, period="week")[0]["qty"]
    assert (weeks.dropna().unique().tolist(), weeks[:-2].isna().sum()) == ([70], 1)


def test_months_and_weeks_written_as_numbers():
    table = panel(30, "MS")
    numbered = table.assign(date=table["date"].dt.strftime("%Y%m"))
    assert notes_of(numbered, absent="zero")[0]["date"].tolist() == table["date"].tolist()
