"""A planner's week: from their own files to totals, overrides, what-ifs and an order book."""

import re
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import Project

import treetrial
from treetrial import workbooks
from treetrial.cli import main

STUDY = """
task: forecast
target: qty
time: week
series: [store, item]
horizon: 6
models: [hist_gbdt]
params: {hist_gbdt: {n_estimators: 60, learning_rate: 0.2}}
history: {lags: [1], means: [8]}
explain: false
"""
SHOP = """
data: sales.csv
known: [price]
join:
  - {data: items.csv, by: item}
  - {data: prices.csv, by: [item, week]}
  - {data: stock.csv, by: [store, item]}
totals: [store, category]
orders: {service: aim, lead_time: lead, review: 2, pack: pack, minimum: 50, on_hand: stock, on_order: due}
"""
WEEKS = pd.date_range("2023-01-02", periods=110, freq="7D")
ITEMS = pd.DataFrame(
    {
        "item": ["007", "010", "=1+1", "9", "old"],
        "category": ["mugs", "mugs", "=cups", "=cups", "mugs"],
        "lead": [1, 2, 3, 4, None],
        "aim": ["90%", "95%", "90%", "99%", None],
        "pack": [1, 6, 12, None, 1],
    }
)
KEYS = ["store", "item", "week"]


def grid(**columns):
    return pd.MultiIndex.from_product(columns.values(), names=list(columns)).to_frame(False)


RANDOM = np.random.default_rng(0)
PRICES = grid(item=ITEMS["item"], week=WEEKS).assign(price=RANDOM.choice([8, 10, 10], 550))
PRICES.loc[PRICES["week"] >= WEEKS[100], "price"] = 10
ALL = grid(store=["2", "10"], item=ITEMS["item"], week=WEEKS).merge(PRICES)
ALL = ALL.assign(qty=RANDOM.poisson(np.where(ALL["price"] == 8, 160, 100)))
ALL = ALL[(ALL["item"] != "old") | (ALL["week"] < WEEKS[60])]
SALES = ALL[ALL["week"] < WEEKS[100]].drop(columns="price")
STOCK = grid(store=["2", "10"], item=ITEMS["item"][:4]).assign(stock=[0, 5000, 380, 10] * 2, due=20)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("planner"))
    wide = SALES.pivot(index=["store", "item"], columns="week", values="qty").reset_index()
    files = {"sales": SALES, "items": ITEMS, "prices": PRICES, "stock": STOCK, "sheet": wide}
    files["stocked"] = wide.assign(stock=500)
    files["counts"] = SALES[KEYS].assign(stock=WEEKS.get_indexer(SALES["week"]))
    for name, table in files.items():
        table.to_csv(project.folder / f"{name}.csv", index=False)
    project.write("s.yaml", STUDY + SHOP)
    project.write("long.yaml", STUDY + "data: sales.csv")
    project.write("wide.yaml", STUDY + "data: sheet.csv\nwide: true")
    quick = STUDY.partition("models")[0] + "models: []\norders: {service: 0.9, on_hand: stock}\n"
    project.write("stocked.yaml", quick + "data: stocked.csv\nwide: true")
    join = "join: {data: counts.csv, by: [store, item, week]}"
    project.write("counted.yaml", f"{quick}data: sales.csv\n{join}")
    project.run("s.yaml", "long.yaml", "wide.yaml", "stocked.yaml", "counted.yaml")
    return project


@pytest.fixture
def predict(built, tmp_path, monkeypatch, capsys):
    """In a copy of the folder. Tables are saved under their keywords, and what is said is kept."""
    shutil.copytree(
        built.folder, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "work")
    )
    monkeypatch.chdir(tmp_path)

    def run(*options, study="s.yaml", **files):
        for name, table in files.items():
            table.to_csv(f"{name}.csv", index=False)
        main(["predict", study, "-o", "out.csv", *options])
        run.said = capsys.readouterr().out
        return read("out.csv")

    return run


def read(name):
    return pd.read_csv(name, dtype={"store": "str", "item": "str"}).replace("^'=", "=", regex=True)


def sheet(name):
    return pd.read_excel(
        "book.xlsx", name, engine="calamine", dtype={"store": "str", "item": "str"}
    )


def test_every_live_series_gets_the_next_horizon(predict):
    out = predict()
    expected = grid(
        store=["2", "10"], item=["007", "9", "010", "=1+1"], week=WEEKS[100:106].astype("str")
    )
    pd.testing.assert_frame_equal(out[KEYS], expected)
    assert out["prediction"].between(85, 115).all()
    assert "2 series have no row in the last 13 periods" in predict.said
    pd.testing.assert_frame_equal(predict("new.csv", new=out[KEYS].assign(price=10)), out)


def test_a_wide_sheet_and_its_long_form_give_the_same_forecasts(predict):
    pd.testing.assert_frame_equal(
        predict(study="wide.yaml"), predict(study="long.yaml"), check_exact=True
    )
    newer = ALL[ALL["week"].isin(WEEKS[99:102])]
    wide = newer.pivot(index=["store", "item"], columns="week", values="qty").reset_index()
    later = predict("--history", "newer.csv", study="wide.yaml", newer=wide)
    assert later["week"].min() == str(WEEKS[102].date())
    pd.testing.assert_frame_equal(
        later, predict("--history", "newer.csv", study="long.yaml", newer=newer)
    )


def test_totals_add_up_and_have_their_own_quantiles(predict, built):
    out = predict("--totals", "totals.csv").merge(ITEMS[["item", "category"]])
    totals = read("totals.csv")
    assert set(totals) == {*out, "level"}
    for level, own in totals.groupby("level"):
        keys = [level, "week"] if level != "total" else ["week"]
        own, parts = own.set_index(keys).sort_index(), out.groupby(keys).sum()
        np.testing.assert_allclose(own["prediction"], parts["prediction"], rtol=1e-12)
        width, summed = (each["quantile_0.9"] - each["quantile_0.1"] for each in (own, parts))
        assert width.between(0.1 * summed, 0.8 * summed).all()
    assert "at each level" in (built.results / "s/report.html").read_text()


def test_the_order_book(predict):
    out = predict("--orders", "book.xlsx")
    lines = sheet("Orders").set_index(["store", "item"])
    assert lines["lead_time"]["2"].to_dict() == {"007": 1, "9": 4, "010": 2, "=1+1": 3}
    assert lines["service"]["2"].tolist() == [0.9, 0.99, 0.95, 0.9]
    assert lines["arrives"]["2"].tolist() == list(WEEKS[[101, 104, 102, 103]])
    for (store, item), line in lines.iterrows():
        own = out[(out["store"] == store) & (out["item"] == item)]["prediction"].to_numpy()
        demand = own[: line.lead_time].sum(), own[line.lead_time : line.lead_time + 2].sum()
        assert (line.lead_time_demand, line.review_demand) == pytest.approx(demand)
        need = max(0, sum(demand) + line.safety_stock - line.on_hand - line.on_order)
        assert line.order == (need > 0) * np.ceil(max(need, 50) / line.pack) * line.pack
        assert line.order == pytest.approx(need + line.rounding)
    assert dict(sheet("Summary").to_numpy())["Units to order"] == lines["order"].sum()
    np.testing.assert_allclose(
        sheet("Forecasts")[list(WEEKS[100:106])].to_numpy().ravel(), out["prediction"]
    )
    book = openpyxl.load_workbook("book.xlsx")
    assert (book.sheetnames, book.active.title) == (
        ["Orders", "Summary", "Review", "Forecasts", "Totals"],
        "Summary",
    )
    assert (book["Orders"].freeze_panes, book["Orders"].auto_filter.ref) == ("C2", "A1:T9")
    assert "f" not in {cell.data_type for page in book for row in page for cell in row}
    predict("--orders", "orders.csv")
    assert read("orders.csv")["order"].tolist() == lines["order"].tolist()


def test_missing_future_values_are_asked_for(predict):
    prices = PRICES[(PRICES["week"] < WEEKS[104]) | (PRICES["item"] != "9")]
    with pytest.raises(
        SystemExit, match=r"future values of 'price'. Fill in s_plan_2024-12-02.csv"
    ):
        predict(prices=prices)
    template = read(name := "s_plan_2024-12-02.csv")
    assert (list(template), len(template), Path("out.csv").exists()) == ([*KEYS, "price"], 4, False)
    template.assign(price=[8, 8, None, 8]).to_csv(name, index=False)
    with pytest.raises(
        SystemExit, match=f"{name}: column 'price', row 4: the empty cell needs a value"
    ):
        predict()
    template.assign(price=8).to_csv(name, index=False)
    out = predict()
    assert (
        out.loc[out["prediction"] > 130, KEYS].to_numpy().tolist()
        == template[KEYS].to_numpy().tolist()
    )
    assert f"come from {name}" in predict.said


def test_a_new_item_is_listed_by_its_attributes(predict):
    new = pd.DataFrame(
        {"store": ["2"], "item": "0099", "category": "mugs", "price": 10, "lead": 1, "aim": 0.9}
    )
    out = predict("new.csv", "--orders", "book.xlsx", new=new)
    assert (len(out), out.query("item == '0099'")["prediction"].between(90, 150).sum()) == (54, 6)
    assert "new.csv: column 'item', row 2: store '2' and item '0099' has no history" in predict.said
    assert "short history" in sheet("Review").set_index("item")["reason"]["0099"]


def test_overrides_flow_on_and_are_judged_later(predict):
    usual = predict("--orders", "orders.csv", "--totals", "totals.csv")
    before, totals = read("orders.csv"), read("totals.csv")
    mine = usual[KEYS][:2].assign(Override=[400, 0])
    out = predict(
        "--plan", "mine.csv", "--orders", "book.xlsx", "--totals", "totals.csv", mine=mine
    )
    assert out["prediction"].tolist() == [400, 0, *usual["prediction"][2:]]
    assert out["model_prediction"].equals(usual["prediction"])
    assert out["quantile_0.1"][0] < 400 < out["quantile_0.9"][0]
    change = read("totals.csv")["prediction"] - totals["prediction"]
    np.testing.assert_allclose(change[:6], (out["prediction"] - usual["prediction"])[:6], atol=1e-9)
    assert (sheet("Orders")["order"] > before["order"] + 150).tolist() == [True] + [False] * 7
    assert "override" in sheet("Review")["reason"][0]
    fills = [cell.fill.fill_type for cell in openpyxl.load_workbook("book.xlsx")["Forecasts"][2]]
    assert fills == [None, None, "solid", "solid", None, None, None, None]

    newer = ALL[ALL["week"] == WEEKS[100]].assign(qty=390)
    predict("--history", "newer.csv", newer=newer)
    missed = f"missed by 10.0 in all, and the model by {390 - usual['prediction'][0]:.1f}"
    assert f"On 1 rows with sales, overrides helped. They {missed}" in predict.said
    predict("new.csv", new=usual[KEYS][6:8].assign(override=[0, 0], qty=100))
    assert "overrides did not help" in predict.said


def test_a_what_if_is_compared_with_the_plan(predict):
    plan = predict("--orders", "orders.csv")
    orders = read("orders.csv")
    out = predict(
        "cut.csv", "--orders", "orders.csv", cut=plan[KEYS].assign(price=[8] * 6 + [10] * 42)
    )
    assert out["plan_prediction"].equals(plan["prediction"])
    assert (out["prediction"] > 1.3 * plan["prediction"]).tolist() == [True] * 6 + [False] * 42
    assert read("orders.csv")["plan_order"].equals(orders["order"])
    assert "in the plan (+" in predict.said
    predict("cut.csv", cut=STOCK[["store", "item"]].assign(price=2))
    assert "outside the 8 to 10 that the model has seen" in predict.said
    assert "Retrain" not in predict.said


@pytest.mark.parametrize(
    ("options", "files", "words"),
    [
        (
            (),
            {"stock": pd.concat([STOCK, STOCK[1:2]])},
            "stock.csv: rows 3 and 10 both have store '2' and item '010'",
        ),
        (
            (),
            {"items": ITEMS.assign(lead=[1, 2, None, 4, 1])},
            r"items.csv: column 'lead', row 4, for store '2' and item '=1\+1': a blank",
        ),
        ((), {"items": ITEMS[1:]}, "items.csv: column 'lead' has no row for item '007'"),
        (
            (),
            {"items": ITEMS.assign(lead=5)},
            "items.csv: column 'lead', row 2, .*: 5 .* Set 'horizon: 7'",
        ),
        ((), {"items": ITEMS.assign(aim="120%")}, "column 'aim', row 2, .*: 1.2 .* such as 0.95"),
        (
            ["new.csv"],
            {"new": STOCK.replace("9", "g")},
            "new.csv: column 'item', row 5 .*: 'g' has no history",
        ),
        (
            ["new.csv"],
            {"new": STOCK.assign(override=[1] * 7 + ["lots"])},
            "new.csv: column 'override', row 9: 'lots'",
        ),
        (
            ["--plan", "p.csv"],
            {"p": SALES[:1].assign(override=5)},
            "p.csv: it gives no planned value",
        ),
        (
            ["-o", "out.xlsx"],
            {},
            "out.xlsx: a sheet holds at most 45 rows, so row 46, where column 'store' is '10'",
        ),
    ],
)
def test_a_slip_is_located_and_loses_no_earlier_output(predict, monkeypatch, options, files, words):
    monkeypatch.setattr(workbooks, "ROWS", 45)
    for name in (names := ["out.csv", "book.xlsx"]):
        Path(name).write_text("old")
    with pytest.raises(SystemExit, match=words):
        predict(*options, "--orders", "book.xlsx", **files)
    assert [Path(name).read_text() for name in names] == ["old", "old"]


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        (
            {"store": 2, "item": "9", "date": WEEKS[101:102], "override": 5},
            "has 'date', and no column 'week'",
        ),
        ({"store": 2, "item": ["9"], "on hand": 5}, "takes none of its columns 'on hand'"),
        ({"item": "9", "week": WEEKS[101:102], "override": 5}, "needs 'store' too"),
        ({"item": ["g"], "price": 5}, "column 'item', row 2: 'g' has no history"),
        (
            {"store": 2, "item": "9", "week": WEEKS[101:103], "due": [30, 40]},
            "'due', row 3: .* as one number",
        ),
    ],
)
def test_an_unclear_plan_is_refused(predict, plan, words):
    with pytest.raises(SystemExit, match=words):
        predict("--plan", "p.csv", "--orders", "orders.csv", p=pd.DataFrame(plan))


def test_what_a_plan_does_not_change_is_named(predict):
    plan = {"store": 2, "item": "9", "week": WEEKS[[49, 101]], "Prise": 3, "override": 5, "due": 70}
    predict("--plan", "p.csv", "--orders", "orders.csv", p=pd.DataFrame(plan))
    assert "changed nothing: 'Prise'" in predict.said
    assert (
        "1 row of p.csv had an override that is for no row of this forecast (at 2)" in predict.said
    )
    assert read("orders.csv")["on_order"].tolist() == [20, 70] + [20] * 6
    predict("--orders", "orders.csv")
    predict("--history", "newer.csv", newer=ALL[ALL["week"].isin(WEEKS[100:102])])
    assert "overrides" not in predict.said


def test_a_price_by_item_holds_for_every_store(predict):
    out = predict("cut.csv", cut=pd.DataFrame({"item": ["9"], "price": 8}))
    assert (out["prediction"] > 1.3 * out["plan_prediction"]).equals(out["item"] == "9")


def test_our_own_files_are_read_back_and_never_overwritten(predict):
    with pytest.raises(SystemExit, match="Fill in"):
        predict(prices=PRICES[PRICES["week"] < WEEKS[100]])
    template = pd.read_csv(name := "s_plan_2024-12-02.csv", dtype="str")
    assert "'=1+1" in set(template["item"])
    template.assign(price=10).to_csv(name, index=False)
    assert not predict()["fallback"].any()
    with pytest.raises(SystemExit, match="is a template that this command reads"):
        predict("--totals", name)


def test_stock_comes_from_the_newest_sheet_or_count(predict):
    newer = STOCK[:3].assign(**{"2024-12-02": [90, None, 110]}, stock=[1, 2, 3])
    predict("--history", "newer.csv", "--orders", "orders.csv", study="stocked.yaml", newer=newer)
    lines = read("orders.csv").set_index(["store", "item"])
    assert lines["on_hand"][lines["on_hand"] > 0]["2"].to_dict() == {"007": 1, "010": 2, "=1+1": 3}
    assert lines["reason"].str.contains("stock not known").sum() == 5
    predict("--orders", "orders.csv", study="counted.yaml")
    assert read("orders.csv")["on_hand"].tolist() == [99] * 8


def test_two_runs_of_a_forecast_are_compared(predict, capsys):
    shutil.copytree("results/wide/models/runs/1", "results/long/models/runs/2")
    ALL.to_csv("all.csv", index=False)
    main(["runs", "long.yaml", "--rows", "all.csv"])
    assert re.search(
        r"no clear difference. It has rmse (\S+) against \1 on \d+ rows", capsys.readouterr().out
    )
    ALL[-1:].to_csv("all.csv", index=False)
    main(["runs", "long.yaml", "--rows", "all.csv"])
    assert "under 30 labelled rows" in capsys.readouterr().out


def test_a_loaded_forecast_needs_no_frame(predict):
    found = treetrial.load("results/s").predict()
    np.testing.assert_allclose(found["prediction"], predict()["prediction"])


def test_a_row_with_no_time_falls_back(predict):
    new = STOCK[:2].assign(week=[WEEKS[100], None])
    assert predict("new.csv", study="counted.yaml", new=new)["fallback"].tolist() == [0, 1]


def test_stock_of_an_unknown_item_is_pointed_out(predict):
    predict("--orders", "book.xlsx", stock=STOCK.replace("9", "g"))
    assert (
        "stock.csv: column 'item', row 5: store '2' and item 'g' (one of 2) has no history"
        in predict.said
    )
    assert sheet("Review").query("item == '9'")["reason"].str.contains("stock not known").all()
