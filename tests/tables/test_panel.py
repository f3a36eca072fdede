import numpy as np
import pandas as pd
import pytest
from helpers import dataset_of, named_features
from hypothesis import given
from hypothesis import strategies as st

from treetrial.errors import InputError
from treetrial.tables.generators import as_published, sales
from treetrial.tables.lags import Past

KEYS = {"task": "forecast", "target": "qty", "time": "date", "series": ["item"], "horizon": 1}


def panel(periods=60, step="D"):
    random = np.random.default_rng(0)
    dates = pd.date_range("2025-03-01", periods=periods, freq=step)
    table = pd.MultiIndex.from_product([dates, ["a", "b"]], names=["date", "item"]).to_frame(False)
    return table.assign(
        **{name: random.integers(1, 99, len(table)) for name in ("qty", "price", "rain")}
    )


@given(st.integers(0, 10**6), st.integers(1, 9))
def test_lags_and_means_match_a_dictionary_lookup(seed, span):
    random = np.random.default_rng(seed)
    series, period = np.divmod(random.permutation(60)[:35], 20)
    values = np.where(random.random(35) < 0.15, np.nan, random.normal(size=35))
    seen = {(s, p): v for s, p, v in zip(series, period, values, strict=True) if not np.isnan(v)}
    expected = []
    for s, p in zip(series, period, strict=True):
        earlier = {q: seen[s, q] for q in range(p) if (s, q) in seen}
        window = [value for q, value in earlier.items() if q >= p - span]
        mean = np.mean(window) if window and min(earlier) <= p - span else np.nan
        last = earlier[max(earlier)] if earlier else np.nan
        expected.append((earlier.get(p - span, np.nan), mean, last))
    past = Past(series, period, values)
    found = np.column_stack([past.lag(span), past.trailing_mean(span), past.last()])
    np.testing.assert_allclose(found, expected)


def test_lags_go_by_the_calendar():
    table = panel().drop(index=[4, 6])  # item a has sales on 1, 2 and 5 March
    fifth = named_features(dataset_of(table, **KEYS)).query("item == 'a'").iloc[2]
    assert np.isnan(fifth["qty_lag_1"])
    assert fifth["qty_lag_3"] == fifth["last_value"] == table["qty"][2]


def test_only_known_columns_of_the_day_reach_its_features():
    table = panel()
    later = table.assign(
        **{name: table[name].mask(table.index >= 100, 500) for name in ("qty", "rain")}
    )
    before, after = (dataset_of(each, known=["price"], **KEYS) for each in (table, later))
    rows = [named_features(each).drop(columns="target") for each in (before, after)]
    pd.testing.assert_frame_equal(rows[0][:102], rows[1][:102])
    assert rows[1]["rain_last"].iloc[102] == 500
    assert rows[0]["price"].tolist() == table["price"].tolist()


@pytest.mark.parametrize(
    ("step", "season"), [("D", 7), ("W", 52), ("MS", 12), ("ME", 12), ("6h", 28)]
)
def test_the_season_follows_the_step(step, season):
    table = panel(120, step)
    rows = dataset_of(table, **KEYS).table
    assert rows["seasonal_naive"].iloc[-1] == table["qty"].iloc[-1 - 2 * season]


def test_two_rows_for_one_series_and_date_are_listed():
    with pytest.raises(InputError, match=r"b / 2025-03-02.* \(row 122\)"):
        dataset_of(pd.concat([panel(), panel()[3:4]]), **KEYS)


def test_lag7_is_computed_not_read():
    table, _ = sales(42)
    keys = KEYS | {"target": "y", "time": "business_date", "series": ["sku_id", "store_id"]}
    rows = named_features(dataset_of(as_published(table.assign(lag7=0)), **keys))
    by_pandas = table.groupby(keys["series"])["y"].transform(lambda y: y.shift().rolling(7).mean())
    np.testing.assert_allclose(rows["y_mean_7"], by_pandas)
    np.testing.assert_allclose(table["lag7"], by_pandas)
