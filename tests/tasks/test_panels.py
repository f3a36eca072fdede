"""The default forecast on panels that are short, trending, hourly, of mixed scale, or change."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from forecasting import built, held_back, long, trained
from helpers import named_features, notes

from treetrial.errors import InputError
from treetrial.evaluation.metrics.registry import METRICS
from treetrial.evaluation.scoring import choose_winner
from treetrial.features.forecast import pretrained
from treetrial.features.forecast.lives import is_price
from treetrial.tasks.forecast import origins

RANDOM = np.random.default_rng


@pytest.fixture(autouse=True, scope="module")
def few_rows():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(origins, "ENOUGH_FITTED", 4000)
        yield


def seasonal(series, periods, season, noise=0.05, seed=0):
    random, time = RANDOM(seed), np.arange(periods)
    wave = 1 + 0.5 * np.sin(2 * np.pi * time / season + random.random((series, 1)) * 6)
    return 100 * wave * random.normal(1, noise, (series, periods))


def error(run, future, model=None):
    return (run.predict(future, model)[0]["prediction"] / future["qty"] - 1).abs()


def test_three_years_of_months_keep_their_season():
    past, future = held_back(long(seasonal(30, 48, 12) * 1.005 ** np.arange(48), "MS"), 12)
    run = trained(past, horizon=12)
    assert run.winner == "blend"
    assert error(run, future).mean() < 0.85 * error(run, future, "seasonal_naive").mean()


def test_smooth_trends_are_carried_on():
    steps = RANDOM(0).normal(RANDOM(1).uniform(-1, 2, (20, 1)), 0.3, (20, 92))
    past, future = held_back(long(300 + steps.cumsum(axis=1), "MS"), 12)
    run = trained(past, horizon=12)
    assert error(run, future).mean() < 0.25 * error(run, future, "seasonal_naive").mean()
    assert error(run, future).mean() < error(run, future, "theta").mean()


def test_one_series_times_a_thousand_changes_only_its_own_scale():
    table = long(seasonal(8, 107, 7, 0.15))
    factor = np.where(table["item"] == "i03", 1000, 1)
    found = []
    for own in table, table.assign(qty=table["qty"] * factor):
        past, future = held_back(own, 7)
        found.append(trained(past, horizon=7).predict(future)[0])
    expected = found[0].mul(np.where(future["item"] == "i03", 1000, 1), axis="index")
    np.testing.assert_allclose(found[1], expected, rtol=0.01)


def test_nothing_after_an_origin_changes_the_blends_forecasts():
    values = seasonal(4, 100, 7, 0.2)
    before = trained(long(values), horizon=5)
    origin = before.run.dataset.rows("test").panel.origin
    values[:, origin.min() :] = RANDOM(1).integers(0, 5000, values[:, origin.min() :].shape)
    after, first = trained(long(values), horizon=5), (origin == origin.min()).to_numpy()
    for split, kept in ("oof", ...), ("valid", ...), ("test", first):
        assert (before.split("blend", split).predicted == after.split("blend", split).predicted)[
            kept
        ].all()
    assert (before.split("blend", "test").predicted != after.split("blend", "test").predicted).any()


def test_each_hourly_series_repeats_the_cycle_that_suits_it():
    hour = np.arange(24 * 35)
    daily = 100 + 30 * np.sin(hour * np.pi / 12)
    values = np.array([daily + 0.1 * hour, daily * (1 + (hour // 24 % 7 > 4))])
    rows = built(long(values, "h"), horizon=24)[2].rows("test").panel
    for series, back in zip(rows.series.unique(), (24, 168), strict=True):
        own = rows.take(np.flatnonzero(rows.series == series))
        expected = values[int(back > 24), own.period - 1 - back]
        np.testing.assert_allclose(own.baselines["seasonal_naive"], expected)


def test_the_season_of_numbered_periods_is_found():
    table = long(seasonal(3, 120, 12)).assign(date=np.tile(np.arange(1, 121), 3))
    assert built(table, horizon=6)[2].pipeline.seasons == [12]


def test_a_series_that_ends_early_is_forecast_from_its_own_end():
    table = long(seasonal(6, 96, 12, 0.01), "MS")
    past, future = held_back(table.query("item > 'i02' or date < '2029-01-01'"), 24)
    run = trained(past, horizon=24)
    naive = run.predict(future, "seasonal_naive")[0]["prediction"].to_numpy().reshape(6, 2, 12)
    last_year = past.groupby("item").tail(12)["qty"].to_numpy().reshape(6, 1, 12)
    np.testing.assert_allclose(naive, np.tile(last_year, (1, 2, 1)))
    assert error(run, future).max() < 0.06


@pytest.fixture(scope="module")
def shop(few_rows):
    """Cheap and dear items, with closed days. i00 has stopped selling, and i01 is not yet launched."""
    random, day = RANDOM(0), np.arange(297)
    is_open, kind = (day % 11 != 6) * 1, np.array(["slow", "fast"] * 6)[:, None]
    price = np.where(random.random((12, 297)) < 0.1, 4.0, 5.0)
    sold = random.poisson(np.where(kind == "slow", 3, 60), (12, 297)) * is_open
    sold[0, 160:], sold[2, :30], price[2, :30] = 0, 0, np.nan
    past, future = held_back(long(sold, open=is_open, price=price, kind=kind), 7)
    orders = {"service": 0.95, "review": 7, "pack": 6}
    run = trained(past.query("item != 'i01'"), horizon=7, known=["open", "price"], orders=orders)
    output, lines, _ = run.predict(future)
    return run, future, output, lines.set_index("item")


def test_a_closed_day_has_no_sales_and_no_band(shop):
    _, future, output, _ = shop
    closed = future["open"] == 0
    assert closed.any()
    assert not output[closed].any(axis=None)
    assert (output["prediction"][~closed & (future["item"] > "i00")] > 1).all()


def test_a_discontinued_item_is_not_forecast_or_ordered(shop):
    _, future, output, lines = shop
    assert not output[future["item"] == "i00"].any(axis=None)
    assert lines["order"].eq(0).tolist() == [True] + [False] * 11
    assert "discontinued" in lines["reason"]["i00"]


@pytest.mark.parametrize(("years", "late"), [(1, 0), (4, 0), (4, 14)])
def test_an_item_of_one_season_is_not_taken_for_discontinued(years, late):
    day = np.arange(365 * years + 122 + late)
    in_season = (day % 365 >= 120) & (day % 365 < 240) & (day < 365 * years)
    values = np.array([in_season, day < 365 * years - 20, day > -1]) * 20.0
    test = built(long(values), horizon=7)[2].rows("test").panel
    assert test.ceiling[test.period == test.period.max()].tolist() == [np.inf, 0, np.inf]


def ceilings(values, keys=(), **known):
    """The last period's, for each series; and the notes."""
    _, _, data, checks = built(long(values, **known), known=list(known)[:1], **dict(keys))
    test = data.rows("test").panel
    return test.ceiling[test.period == test.period.max()].tolist(), notes(checks)


@pytest.mark.parametrize(
    ("others", "spells", "closed"), [(1, 4, True), (1, 2, False), (9, 4, False)]
)
def test_closed_needs_a_flag_and_several_spells(others, spells, closed):
    day = np.arange(100)
    shut = (day % 20 > 16) & (day > 20 * (4 - spells)) & (day < 80) | (day == 99)
    found, noted = ceilings(np.tile(30.0 * ~shut, (5, 1)), state=np.where(shut, 0, others))
    assert found == [0 if closed else np.inf] * 5
    assert closed <= ("closed" in noted)


def test_a_stock_out_or_a_return_on_a_closed_day_does_not_open_it():
    day = np.arange(140)
    values = np.tile(30.0 * (day % 7 < 6), (5, 1))
    values[0, 48] = -1
    out = ((day > 60) & (day < 64)) * 1
    assert ceilings(values, {"stockouts": "out"}, open=(day % 7 < 6) * 1, out=out)[0] == [0] * 5


@pytest.mark.parametrize("column", ["open", "price"])
def test_an_item_that_comes_on_sale_is_forecast_to_sell(column):
    on_sale = np.ones((5, 207), bool)
    on_sale[0, :200] = on_sale[1, 90:200] = False
    known = on_sale * 1 if column == "open" else np.where(on_sale, 2.5, np.nan)
    if column == "open":
        on_sale[:, 3::10] = known[:, 3::10] = False
    past, future = held_back(long(RANDOM(0).poisson(30, (5, 207)) * on_sale, **{column: known}), 7)
    found = trained(past, horizon=7, known=[column]).predict(future)[0]["prediction"]
    assert found[future["qty"] > 0].between(22, 38).all()


def test_a_long_silence_carries_the_trend_on_and_widens_the_band():
    table = long(100 + 2 * np.arange(90) + RANDOM(0).normal(size=(6, 90)), "MS")
    past, future = held_back(table, 6)
    past = past.query("item != 'i00' or date < '2027-01-01'")
    output, own = trained(past, horizon=6).predict(future)[0], future["item"] == "i00"
    assert (output["prediction"][own] > past.query("item == 'i00'")["qty"].max() + 25).all()
    widths = output["quantile_0.9"] - output["quantile_0.1"]
    assert widths[own].min() > 3 * widths[~own].max()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("coffee_price", True),
        ("UnitPrice", True),
        ("Verkaufspreis", True),
        ("price_off", False),
        ("Fuel_Price", False),
        ("competitorPrice", False),
    ],
)
def test_a_price_is_known_by_its_name(name, expected):
    assert is_price(name) == expected


def test_a_launch_borrows_from_its_kind_and_has_a_wider_band(shop):
    _, future, output, lines = shop
    assert lines["forecast"]["i01"] == pytest.approx(lines["forecast"]["i03"], rel=0.3)
    widths = (output["quantile_0.9"] - output["quantile_0.1"]).groupby(future["item"]).sum()
    assert widths["i01"] > 2 * widths["i03"]


def test_a_price_cut_never_lowers_a_forecast(shop):
    run, future, _, _ = shop
    found = [run.predict(future.assign(price=price))[0]["prediction"] for price in (5, 4.5, 4, 3)]
    assert np.diff(found, axis=0).min() >= 0


def test_a_price_that_was_blank_only_before_a_launch_may_not_be_blank_now(shop):
    run, future, _, _ = shop
    assert len(run.predict(future.assign(price=np.nan))[2].unusable["price"]) == len(future)


@pytest.mark.parametrize(
    ("effect", "keys", "direction"),
    [(0, {}, -1), (9, {}, 0), (0, {"price": 0}, 0), (9, {"price": 1}, 1)],
)
def test_a_price_follows_the_study_or_clear_data(effect, keys, direction):
    price = RANDOM(0).integers(3, 8, (6, 200))
    table = long(seasonal(6, 200, 7) + effect * price, price=price)
    features = built(table, known=["price"], monotone=keys)[2].features
    assert {each.direction for each in features if each.name.startswith("price")} == {direction}


def test_a_sunday_is_not_taken_for_the_week_that_it_ends():
    table = long(np.tile(np.arange(280.0), (2, 1)))
    new = pd.DataFrame({"item": ["i00"], "date": ["2022-10-16"]})
    with pytest.raises(InputError, match=r"'date', row 2.*weeks start on Monday.*'week_start'"):
        trained(table, period="week", horizon=2).predict(new)
    weeks = built(table, period="week", week_start="Sunday")[1].query("item == 'i00'")
    assert set(weeks["date"].dt.day_name()) == {"Sunday"}
    assert weeks["qty"].iloc[0] == sum(range(6, 13))


def test_the_distance_to_moving_holidays():
    table = long(seasonal(1, 800, 7), start="2023-01-01")
    rows = (
        named_features(built(table, holidays="SG")[2]).query("split == 'train'").set_index("time")
    )
    assert rows["date_days_from_Easter"]["2023-04-08":"2023-04-10"].tolist() == [-1, 0, 1]
    assert rows["date_days_from_Chinese New Year"]["2024-02-08":"2024-02-10"].tolist() == [
        -2,
        -1,
        0,
    ]
    assert np.isnan(rows["date_days_from_Easter"]["2023-08-01"])
    assert not any("Christmas" in name for name in rows)


def test_a_weight_makes_a_series_count_for_more():
    table = long(seasonal(2, 60, 7), cost=np.array([[1], [3]]))
    test = built(table, weight="cost", known=["cost"])[2].rows("test")
    scales = test.metadata.scales
    predicted = test.target + scales.error * (1 + scales.series)
    found = METRICS["mase"].error(test.target, predicted, test.weights, scales)
    assert found == pytest.approx((1 * 1 + 3 * 2) / 4)
    with pytest.raises(InputError, match=r"'cost', row 2.*is no weight"):
        built(table.assign(cost=-1), weight="cost")


@pytest.mark.parametrize(
    ("periods", "better_in", "winner"),
    [
        (120, "oof valid", "ets"),
        (120, "valid", "blend"),
        (120, "oof test", "blend"),
        (24, "oof valid", "blend"),
    ],
)
def test_the_blend_gives_way_only_to_a_lead_in_all_rounds_that_hold_a_season(
    periods, better_in, winner
):
    run = trained(long(seasonal(25 if periods < 30 else 5, periods, 12), "MS"), horizon=3).run
    scored = [
        replace(each, predicted=each.target + (1 if each.split in better_in else 1000))
        if each.model == "ets"
        else replace(each, predicted=each.target + 10)
        for each in run.scored
    ]
    assert choose_winner(scored, run.dataset, 0) == winner


def test_chronos_sees_the_past_alone_and_joins_the_blend(monkeypatch):
    def predict_quantiles(pasts, horizon, levels):
        deciles = [
            np.tile(past[-1] + np.arange(1, horizon + 1), (len(levels), 1)).T for past in pasts
        ]
        return [[SimpleNamespace(numpy=each.copy)] for each in deciles], None

    model = SimpleNamespace(predict_quantiles=predict_quantiles)
    monkeypatch.setattr(pretrained, "_pipeline", {"amazon/chronos-2": model}.get)
    past, future = held_back(long(np.arange(84.0) + 100 * np.arange(1, 21)[:, None]), 4)
    run = trained(past, horizon=4, chronos="true")
    np.testing.assert_allclose(
        run.split("chronos", "test").predicted, run.split("blend", "test").target
    )
    assert error(run, future).max() < 1e-3


def test_chronos_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"treetrial\[chronos\]"):
        built(long(seasonal(1, 60, 7)), models=["chronos"])


def test_the_seasons_are_reported():
    assert notes(built(long(seasonal(1, 900, 24), "h"))[3])["seasons"].endswith("24, 168")
