"""Backtests, stock-outs, quantiles and orders."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from forecasting import built, long
from helpers import PANEL, ROOT, dataset_of, panel, read
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import mean_pinball_loss

from treetrial.config.sections import Backtest, Orders
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.generators import sales
from treetrial.data.panels.grid import Panel
from treetrial.evaluation.metrics.registry import all_metrics
from treetrial.experiments.registry import load_study
from treetrial.experiments.stockouts import compare_treatments
from treetrial.models.base import load_model
from treetrial.models.registry import MODELS
from treetrial.tasks.forecast.backtests import backtest, known_at, rounds_of
from treetrial.tasks.forecast.orders import (
    CoverQuantiles,
    cover_totals,
    order_settings,
    order_sizes,
)
from treetrial.tasks.forecast.quantiles import (
    ResidualQuantiles,
    evaluate_quantiles,
    forecast_table,
    latest,
)
from treetrial.tasks.forecast.replay import outcomes_table, replay, replayed_orders, service_table
from treetrial.tasks.forecast.settings import usable_settings
from treetrial.training.budget import model_config
from treetrial.training.fitting import fit_model

SALES = {
    "task": "forecast",
    "target": "y",
    "time": "business_date",
    "series": ["sku_id", "store_id"],
    "known": ["discount", "promo_type"],
    "features": [],
    "horizon": 7,
}
QUICK = {"learning_rate": 0.1}


def forecasts(data, name="hist_direct", params=QUICK):
    """Each split's metadata, with the target and the model's forecast."""
    model, held = backtest(
        data, model_config(data, name, params, 0, 1), data.rows("train"), 3, Backtest()
    )
    held["test"] = (test := data.rows("test")), model.predict(test)
    return model, {
        split: forecast_table(rows.panel, predicted).assign(target=rows.target)
        for split, (rows, predicted) in held.items()
    }


@settings(max_examples=12)
@given(
    st.integers(0, 10**6),
    st.integers(1, 7),
    st.integers(0, 2),
    st.sampled_from(["hist_direct", "two_stage", "pooled_regression", "ets"]),
)
def test_nothing_after_an_origin_changes_a_forecast_from_it(seed, horizon, gap, name):
    random, table = np.random.default_rng(seed), panel(150, items="abcd", seed=seed)
    table = table.assign(
        qty=table["qty"] * (table["qty"] > 20), out=random.random(len(table)) < 0.2
    )
    keys = PANEL | {
        "horizon": horizon,
        "gap": gap,
        "known": ["price"],
        "stockouts": "out",
        "history": {"pooled": True},
    }
    before = pd.concat(forecasts(dataset_of(table, **keys), name)[1].values())
    origin = random.choice(before["origin"].unique())
    later = table.index // 4 + 1 > origin
    table.loc[later, ["qty", "rain"]] = random.integers(-50, 5000, (later.sum(), 2))
    table.loc[later, "out"] = ~table["out"][later]
    after = pd.concat(forecasts(dataset_of(table, **keys), name)[1].values())
    settled = before["origin"] <= origin
    assert before["predicted"][settled].tolist() == after["predicted"][settled].tolist()
    assert settled.all() or before["predicted"].tolist() != after["predicted"].tolist()


def test_two_stages_can_stop_by_the_studys_metric():
    table = panel(70, items="abcd")
    table["qty"] *= table["rain"] > 50
    data = dataset_of(table, **PANEL | {"horizon": 7, "metric": "mae"})
    config = replace(model_config(data, "two_stage", {}, 0, 1), most_rounds=20)
    model = fit_model(config, data.rows("train"), data.rows("valid"))
    assert np.isfinite(model.predict(data.rows("test"))).all()


def test_the_three_rounds_of_the_article():
    study = load_study(ROOT / "config/studies/sales_backtest.yaml")
    data = dataset_of(sales(42)[0], **study.part(FeatureSettings))
    [first] = rounds_of(data, 2, study.backtest)
    rounds = data.rows("oof").take(first), data.rows("valid"), data.rows("test")
    days = [(each.panel.period - 1).agg(["min", "max"]).tolist() for each in rounds]
    assert days == [[60, 79], [80, 99], [100, 119]]
    sliding = known_at(data.labelled(), 80, Backtest(window=30)).panel.period - 1
    assert sliding.agg(["min", "max"]).tolist() == [50, 79]


@pytest.mark.parametrize("shape", ["times", "plus", "growth"])
def test_a_panel_without_noise_is_forecast_within_a_few_percent(shape):
    table = panel(200, items="abcdefghijklmnopqrst")
    level, promo = 20 + 9 * (table.index % 20), table["price"] > 80
    qty = level + 25 * promo if shape == "plus" else level * (1 + 0.5 * promo)
    qty *= 1 + 0.01 * (table.index // 20) * (shape == "growth")
    data = dataset_of(
        table.assign(qty=qty, promo=promo * 1),
        **PANEL | {"horizon": 7, "known": ["promo"], "features": []},
    )
    test = forecasts(data)[1]["test"]
    assert all_metrics(test["target"].to_numpy(), test["predicted"].to_numpy())["wape"] < 0.03


@pytest.mark.parametrize("scale", ["residual", "ratio", "difference", "none"])
def test_only_a_relative_target_follows_a_trend(scale):
    table = sales(1, items=1, days=300, trend=0.05)[0]
    test = forecasts(dataset_of(table, **SALES, history={"scale": scale}, metric="rmse"))[1]["test"]
    assert (abs(test["predicted"].sum() / test["target"].sum() - 1) < 0.025) == (scale != "none")


@pytest.mark.parametrize(
    "name",
    [
        "hist_tweedie",
        "two_stage",
        "ordered_direct",
        "lightgbm",
        "linear",
        "pooled_regression",
        "theta",
        "prophet",
    ],
)
def test_every_row_gets_a_forecast_that_is_finite_and_not_negative(name, tmp_path):
    table = panel(70, items="abcd").query("item != 'c' or date > '2025-05-01'")
    table["qty"] *= (table["item"] != "d") & (table["rain"] > 50)
    data = dataset_of(table, **PANEL | {"horizon": 7})
    model, found = forecasts(data, name, QUICK if MODELS[name].params else {})
    assert (found["test"]["age"] == 0).any()
    assert pd.concat(found.values())["predicted"].between(0, 500).all()
    model.save(tmp_path)
    np.testing.assert_allclose(
        load_model(tmp_path).predict(data.rows("test")), found["test"]["predicted"]
    )


def test_scaled_errors_are_means_over_series():
    table = panel(50, items="abc").assign(qty=lambda rows: rows["qty"] * (rows["item"] != "c"))
    data = dataset_of(table, **PANEL)
    test = data.rows("test")
    changes = table.pivot(index="date", columns="item", values="qty")[["a", "b"]].diff(7)
    size, square = ((changes.abs() ** k).expanding().mean()[39:49].to_numpy() for k in (1, 2))
    errors = (test.target - 40).reshape(-1, 3)[:, :2]
    found = all_metrics(test.target, np.full(30, 40.0), test.metadata.scales)
    assert found["mase"] == pytest.approx((np.abs(errors) / size).mean())
    assert found["rmsse"] == pytest.approx(np.sqrt((errors**2 / square).mean(axis=0)).mean())


@pytest.mark.parametrize("cause", ["planned stock", "fixed stock", "lost hours"])
def test_estimating_demand_removes_most_of_the_bias(cause):
    table, random = sales(3, items=10, days=300, stockouts=0.2)[0], np.random.default_rng(0)
    keys, demand = {"column": "stockout", "demand": "demand"}, table["demand"]
    if cause == "fixed stock":
        sold = demand.clip(
            upper=demand.groupby([table["sku_id"], table["store_id"]]).transform("quantile", 0.8)
        )
        table = table.assign(y=sold, stockout=sold < demand)
    elif cause == "lost hours":
        hours = random.integers(1, 17, len(table)) * (random.random(len(table)) < 0.2)
        table, keys = table.assign(y=demand * (1 - hours / 16), stockout=hours), keys | {"full": 16}
    assert (table["stockout"] > 0).mean() == pytest.approx(0.2, abs=0.03)
    typed, _, study = read(table, **SALES, stockouts=keys)
    found = compare_treatments(typed, study, 1).query(
        "against == 'true demand' and metric == 'bias'"
    )
    bias = found.groupby("method")["value"].mean()
    assert abs(bias["estimate"]) < 0.3 * -bias["keep"], bias


@pytest.mark.parametrize("options", [{}, {"intermittent": 0.6}])
def test_quantiles_and_orders_keep_their_word_on_held_out_periods(options):
    # One panel's share of shortages varies by more than a point, so three are pooled.
    found = pd.concat(
        pd.concat(forecasts(data)[1], names=["split"]).eval(f"series = series // 4 + {seed}")
        for seed in (5, 6, 7)
        for data in [
            dataset_of(sales(seed, days=500, **options)[0], **SALES, backtest={"every": 5})
        ]
    ).reset_index("split")
    earlier, test = found.query("split != 'test'"), found.query("split == 'test'")
    levels = [0.1, 0.5, 0.9]
    quantiles, judged = (
        ResidualQuantiles.of(latest(earlier), levels)(test),
        evaluate_quantiles(earlier, test, levels),
    )
    assert np.diff(quantiles).min() >= 0 <= quantiles.min()
    assert (judged["below"] - 0.03 < levels).all()
    assert (judged["coverage"] + 0.03 > levels).all()
    assert judged["pinball"][2] == pytest.approx(
        mean_pinball_loss(test["target"], quantiles[:, 2], alpha=0.9)
    )

    def outcomes(**keys):
        orders = Orders(lead_time=2, review=5, **keys)
        settings = order_settings(pd.DataFrame(index=test["series"].unique()), orders, True)
        replayed = replayed_orders(earlier, test, settings.rename_axis("series"), orders)
        return outcomes_table(replayed).set_index("policy")

    served = outcomes(service=0.9)
    assert served.loc["quantile", ["service", "covered"]].between(0.87, 0.93).all(), served
    costs = outcomes(shortage=5, overstock=1)["cost"]
    assert costs["quantile"] < costs["mean"]


def test_each_group_reaches_its_own_service_level():
    random, series = np.random.default_rng(0), 900
    level = random.uniform(20, 200, (series, 1)) * np.exp(
        random.normal(0, 0.02, (series, 260)).cumsum(1)
    )
    own = {
        "lead": np.arange(series)[:, None] % 6 + 1,
        "aim": np.repeat([0.8, 0.9, 0.98], 300)[:, None],
    }
    table = long(random.poisson(level * random.gamma(25, 1 / 25, level.shape)), **own)
    orders = {"service": "aim", "lead_time": "lead", "review": 4}
    study, typed, data, _ = built(table, horizon=10, orders=orders)
    found = forecasts(data, "theta", {})[1]
    settings = usable_settings(Panel.of(typed, study, Checks("")), study.orders, 10, True)
    earlier = pd.concat([found["oof"], found["valid"]], ignore_index=True)
    groups = service_table(replayed_orders(earlier, found["test"], settings, study.orders))
    assert groups["value"].tolist() == [0.8, 0.9, 0.98, 1, 2, 3, 4, 5, 6]
    assert groups["covered"].tolist() == pytest.approx(groups["target"].tolist(), abs=0.03), groups
    assert not [each.name for each in data.features if each.name.startswith(("lead_", "aim"))]


def test_orders_are_whole_packs_of_what_is_lacking():
    wanted, position = np.array([[10, 10, 10, 0.1 + 0.2, 10.5, 10, 10], [3, 4, 12, 0, 3, 9, 10]])
    pack, minimum = np.array([[6, 6, 6, 0.1, 0, 6, 6], [0, 0, 0, 0, 0, 20, 20]])
    assert order_sizes(wanted, position, pack, minimum) == pytest.approx(
        [12, 6, 0, 0.3, 7.5, 24, 0]
    )


@given(st.integers(0, 10**6), st.integers(0, 4), st.integers(1, 3))
def test_the_replay_matches_a_shopkeepers_ledger(seed, lead_time, review):
    random = np.random.default_rng(seed)
    demand = random.integers(9, size=(1, 24)) * 1.0
    wanted = random.integers(30, size=(1, 24 // review))
    stock, on_order, ledger = -(-wanted[0, 0] // 4) * 4, {}, []
    for day, asked in enumerate(demand[0]):
        if day % review == 0:
            lacking = wanted[0, day // review] - stock - sum(on_order.values())
            on_order[day + lead_time] = max(0, -(-lacking // 4) * 4)
        stock += on_order.pop(day, 0)
        stock -= (sold := min(stock, asked))
        ledger.append((asked - sold, stock))
    levels = np.full((2, 24), np.nan)
    levels[:, ::review] = wanted
    # The second series has a lead time of its own, which must not disturb the first.
    settings = pd.DataFrame({"lead_time": [lead_time, 3], "pack": 4.0, "minimum": 0.0})
    found = [each[0] for each in replay(demand.repeat(2, axis=0), levels, settings)]
    np.testing.assert_array_equal(np.vstack(found).T, ledger)


def test_dead_series_do_not_narrow_the_quantiles_of_live_ones():
    table = panel(300, items="abcdefghij")
    table["qty"] = np.random.default_rng(0).poisson(50, len(table)) * (table["item"] < "c")
    _, found = forecasts(dataset_of(table, **PANEL | {"horizon": 7}), "moving_average", {})
    test = found["test"]
    quantiles, live = ResidualQuantiles.of(found["valid"], [0.1, 0.9])(test), test["size"] > 0
    assert (test[["target"]].to_numpy() <= quantiles)[live].mean(axis=0) == pytest.approx(
        [0.1, 0.9], abs=0.07
    )
    assert not quantiles[~live].any()


def test_a_forecast_of_almost_nothing_does_not_blow_up_the_quantiles():
    values = np.random.default_rng(0).poisson(3, (12, 200)) * (np.arange(12) < 2)[:, None]
    values[2:8, [125, 135, 145, 150, 155, 158]] = np.eye(6)
    found = forecasts(dataset_of(long(values), **PANEL | {"horizon": 7}), "moving_average", {})[1]
    valid, test = (
        each.assign(predicted=each["predicted"].clip(lower=low))
        for each, low in ((found["valid"], 1e-9), (found["test"], 0.01))
    )
    assert ResidualQuantiles.of(valid, [0.999])(test)[test["unit"] == 0].max() == pytest.approx(
        1, abs=0.1
    )
    orders = CoverQuantiles.of(valid, Orders(service=0.99), [7])
    totals = cover_totals(test, 7).query("unit == 0")
    assert orders(totals, np.full(len(totals), 0.99)).max() == pytest.approx(1, abs=0.1)


def test_a_known_date_does_not_upset_the_estimate_of_demand():
    table = panel().assign(
        ends=lambda rows: rows["date"] + pd.Timedelta(days=3), out=lambda rows: rows["rain"] > 80
    )
    data = dataset_of(table, **PANEL, known=["ends"], stockouts="out")
    assert data.labelled().target.sum() > table["qty"].sum()
