"""From a shop's sales to its order file."""

import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import Project

from treetrial.cli import main
from treetrial.data.generators import sales

STUDY = """
task: forecast
data: d.csv
target: y
time: business_date
series: [sku_id, store_id]
known: [discount]
horizon: 7
holidays: US
current: planner
stockouts: stockout
orders: {shortage: 5, overstock: 1, lead_time: 2, review: 5, pack: 6, on_hand: stock}
models: [hist_gbdt, two_stage]
backtest: true
combine: true
explain: false
"""
KEYS = ["sku_id", "store_id", "business_date", "discount"]
ALL = sales(7, items=5, days=170, stockouts=0.05)[0].assign(planner=25)


def days(first, last):
    return ALL.query("@first <= day <= @last")[[*KEYS, "y", "stockout", "planner"]]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    days(0, 149).to_csv(project.folder / "d.csv", index=False)
    project.write("s.yaml", STUDY)
    project.run("s.yaml")
    return project


def forecast(shop, new, *options, history=None):
    folder = shop.folder
    new.to_csv(folder / "new.csv", index=False)
    if history is not None:
        history.to_csv(folder / "more.csv", index=False, sep=";")
        options += "--history", folder / "more.csv"
    main(
        list(
            map(
                str,
                [
                    "predict",
                    folder / "s.yaml",
                    folder / "new.csv",
                    "-d",
                    folder,
                    "-o",
                    folder / "out.csv",
                    *options,
                ],
            )
        )
    )
    return pd.read_csv(folder / "out.csv")


@pytest.mark.parametrize(
    ("suffix", "read"),
    [("xlsx", partial(pd.read_excel, engine="calamine")), ("parquet", pd.read_parquet)],
)
def test_orders_are_written_in_the_format_named(shop, suffix, read):
    files = [shop.folder / f"orders.{each}" for each in ("csv", suffix)]
    for file in files:
        forecast(shop, days(150, 156)[KEYS].assign(stock=3), "--orders", file)
    assert read(files[1])["order"].tolist() == pd.read_csv(files[0])["order"].tolist()


def test_the_report_and_tables_cover_the_decision(shop):
    page = (shop.results / "s/report.html").read_text()
    for words in "Order up to the 83% quantile", "Backtests", "Error by horizon", "Stock-outs":
        assert words in page
    groups = set(pd.read_csv(shop.results / "s/segments.csv")["column"])
    assert groups >= {"(horizon)", "(movers)", "(holiday)", "discount", "store_id"}
    assert {"current", "croston"} < set(pd.read_csv(shop.results / "s/metrics.csv")["model"])


def test_predict_repeats_the_backtest_from_the_same_origin(shop):
    saved = pd.read_parquet(shop.results / "s/predictions/blend.parquet").query("split == 'test'")
    # The first lead from each origin is what `predict` gives for a row that the history holds.
    first = saved[:10]
    out = forecast(shop, ALL.iloc[first["row"] - 2][KEYS], "--model", "blend")
    np.testing.assert_allclose(out["prediction"], first["prediction"])


def test_newer_history_moves_the_origin_without_retraining(shop):
    week = days(160, 166)
    assert forecast(shop, week[KEYS])["fallback"].all()
    usual = forecast(shop, week[KEYS], history=days(145, 159))
    doubled = forecast(shop, week[KEYS], history=days(150, 159).eval("y = 2 * y"))
    assert not usual["fallback"].any()
    assert np.abs(usual["prediction"] - week["y"].to_numpy()).mean() < 5
    assert (doubled["prediction"] > usual["prediction"]).all()
    naive = forecast(shop, week[KEYS], "--model", "seasonal_naive", history=days(150, 159))
    in_stock = days(153, 159).reset_index().query("stockout == 0")["y"]
    assert naive["prediction"][in_stock.index].equals(in_stock)
    assert usual.filter(like="quantile_").diff(axis=1).min(axis=None) > 0


def test_the_order_file(shop):
    week = days(150, 156)[KEYS].assign(stock=40)
    week.loc[week["sku_id"] == "SKU00", "stock"] = 5000
    week.loc[week["sku_id"] == "SKU01", "stock"] = np.nan
    week["sku_id"] = week["sku_id"].replace("SKU04", "new")
    out = forecast(shop, week, "--orders", file := shop.folder / "orders.csv")
    lines = pd.read_csv(file).set_index(["sku_id", "store_id"]).sort_index()
    totals = out.groupby(["sku_id", "store_id"]).sum()
    np.testing.assert_allclose(lines["forecast"], totals["prediction"])
    known = lines.drop("new")
    # Errors partly cancel over a week, so the safety stock is less than the sum of the days'.
    assert (
        (known["order_up_to"] - known["forecast"])
        .between(0, 0.7 * (totals["quantile_0.9"] - totals["prediction"]).drop("new"))
        .all()
    )
    assert (
        lines["order"].tolist()
        == (6 * np.ceil((lines["order_up_to"] - lines["on_hand"]).clip(lower=0) / 6)).tolist()
    )
    assert lines["review"].tolist() == [0, 0, 1, 1, 0, 0, 0, 0, 1, 1]
    assert "stock not known" in lines["reason"]["SKU01", "ST0"]
    with pytest.raises(SystemExit, match="missing for SKU00 / ST0"):
        forecast(shop, week[1:], "--orders", file)


def test_a_new_cost_retrains_nothing(shop):
    shop.write("s.yaml", STUDY.replace("shortage: 5", "shortage: 9"))
    assert not [
        job for job in shop.run("s.yaml") if job.startswith(("features", "train", "stockouts"))
    ]


def test_a_weekly_log_and_a_shop_that_closes(project):
    dates = pd.bdate_range("2024-01-01", "2024-12-18")
    log = (
        pd.MultiIndex.from_product([dates, [*"abc"]], names=["date", "item"])
        .to_frame(False)
        .assign(qty=100)
    )
    log.query("item != 'c' or date < '2024-11-01'").to_csv(project.folder / "d.csv", index=False)
    study = "task: forecast\ndata: d.csv\ntarget: qty\ntime: date\nseries: item\nmodels: []\nhorizon: 7\n"
    project.write("s.yaml", study + "orders: {service: 0.9, lead_time: 2, review: 5}")
    project.write("w.yaml", study + "period: week")
    project.run("s.yaml", "w.yaml")

    def rows(first, last):
        return pd.MultiIndex.from_product(
            [pd.bdate_range(first, last), [*"abc"]], names=["date", "item"]
        ).to_frame(False)

    forecast(
        project,
        rows("2024-12-19", "2024-12-25"),
        "--orders",
        file := project.folder / "o.csv",
        "--model",
        "last_value",
    )
    lines = pd.read_csv(file).fillna("")
    assert (lines["order"].tolist(), lines["reason"].tolist()) == (
        [500] * 3,
        ["", "", "no recent history"],
    )

    (project.folder / "w.yaml").replace(project.folder / "s.yaml")
    shutil.rmtree(project.results / "s")
    (project.results / "w").rename(project.results / "s")
    monday = rows("2025-01-06", "2025-01-06")
    newer = rows("2024-12-16", "2024-12-30").assign(qty=200)
    assert (
        forecast(project, monday, "--model", "last_value", history=newer)["prediction"].tolist()
        == [1000] * 3
    )
    for start in "2024-12-19", "2024-12-23":
        with pytest.raises(SystemExit, match=r"the week from 2024-12-16.* is not whole"):
            forecast(project, monday, history=newer[newer["date"] >= start])
    with pytest.raises(SystemExit, match="one row for each series and week"):
        forecast(project, rows("2025-01-06", "2025-01-07"))
