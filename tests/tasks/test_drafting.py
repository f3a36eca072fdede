"""What `init` makes of a planner's files."""

import numpy as np
import pandas as pd
import pytest
from helpers import saved_as
from ruamel.yaml import YAML

from treetrial.cli import main
from treetrial.experiments.registry import load_study

WEEKS = pd.date_range("2023-01-06", periods=90, freq="7D")


@pytest.fixture
def init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *options):
        for name, table in files.items():
            (tmp_path / name).write_bytes(saved_as(table, name.split(".")[1]))
        main(["init", *files, *options, "-o", "s.yaml"])
        load_study(tmp_path / "s.yaml")
        return YAML(typ="safe").load(tmp_path / "s.yaml")

    return run


def grid(**columns):
    return pd.MultiIndex.from_product(columns.values(), names=list(columns)).to_frame(False)


def sales():
    table, random = (
        grid(Store=[1, 2, 3], Dept=[1, 2, 7, 9], Date=WEEKS[:80]),
        np.random.default_rng(0),
    )
    return table.assign(
        Sales=random.gamma(9, 9, len(table)),
        Holiday=table["Date"].dt.day < 4,
        Customers=random.integers(99, size=len(table)),
        Month=table["Date"].dt.month,
    )


def test_a_panel_and_its_lookups(init):
    random, calendar = np.random.default_rng(1), grid(store=[1, 2, 3], date=WEEKS)
    calendar = calendar.assign(
        Holiday=calendar["date"].dt.day < 4,
        Temperature=random.normal(size=270),
        Flyer=random.integers(2, size=270),
    )
    depts = pd.DataFrame(
        {"Dept": [1, 2, 7, 9], "Category": [*"aabb"], "Lead time": [1, 2, 3, 4], "MOQ": 10}
    )
    files = {
        "depts.xlsx": depts,
        "sales.csv": sales(),
        "calendar.csv": calendar,
        "next.csv": grid(Store=[1], Dept=[1], Date=WEEKS[80:]),
    }
    assert init(files, "--target", "Sales") == {
        "task": "forecast",
        "data": "sales.csv",
        "target": "Sales",
        "time": "Date",
        "series": ["Store", "Dept"],
        "horizon": 10,
        "join": [
            {"data": "depts.xlsx", "by": ["Dept"]},
            {"data": "calendar.csv", "by": ["Store", "Date"]},
        ],
        "known": ["Holiday", "Flyer"],
        "orders": {"service": 0.95, "lead_time": "Lead time", "review": 1, "minimum": "MOQ"},
        "totals": ["Store", "Dept", "Category"],
        "ignore": ["Month"],
    }


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"Shop": [1, 2]}, "b.csv shares no column with the data"),
        ({"Store": [1, 2, 1], "Size": [5, 6, 7]}, "b.csv: rows 2 and 4 both have Store '1'"),
        ({"Store": [1], "Sales": [5]}, "both have 'Sales'"),
    ],
)
def test_a_file_that_cannot_be_joined(init, other, words):
    with pytest.raises(SystemExit, match=words):
        init({"a.csv": sales(), "b.csv": pd.DataFrame(other)}, "--target", "Sales")


def test_an_order_log(init):
    random, rows = np.random.default_rng(0), 1500
    times = WEEKS[0] + pd.to_timedelta(np.sort(random.integers(400 * 1440, size=rows)), "min")
    codes = random.integers(10_000, 10_020, rows)
    log = pd.DataFrame(
        {
            "InvoiceNo": [f"{'C' * (at == 900)}{5000 + at // 3}" for at in range(rows)],
            "StockCode": codes,
            "Description": [f"Mug {code}" for code in codes],
            "Quantity": random.integers(1, 30, rows),
            "InvoiceDate": times,
            "UnitPrice": random.uniform(1, 2, rows).round(2),
        }
    )
    study = init({"log.csv": log}, "--target", "Quantity")
    assert (study["series"], study["period"], study["horizon"]) == (["StockCode"], "week", 11)
    # A price that comes only with a sale is not known in advance.
    assert (study["ignore"], "known" in study) == (["InvoiceNo", "UnitPrice"], False)


def test_the_prices_in_a_log_are_no_forecast(init):
    log = sales().sample(400, replace=True, random_state=0).rename(columns={"Sales": "Price"})
    assert init({"log.csv": log}, "--target", "Price")["task"] == "regression"


def test_small_counts_of_one_series_are_a_forecast(init):
    table = pd.DataFrame({"week": WEEKS, "qty": np.random.default_rng(0).integers(1, 5, 90)})
    assert init({"a.csv": table}, "--target", "qty")["task"] == "forecast"


def test_a_pivot_table(init):
    random, months = np.random.default_rng(0), pd.period_range("2022-01", periods=36, freq="M")
    values = random.poisson(np.geomspace(0.5, 50, 12)[:, None], (12, 36))
    front = pd.DataFrame(
        {"Name": [f"Mug {at}" for at in range(12)], "SKU": [f"{at:03}" for at in range(12)]}
    )
    table = front.join(pd.DataFrame(values, columns=months.strftime("%b %Y")).replace(0, np.nan))
    study = init({"a.xlsx": table.assign(Total=values.sum(axis=1), Stock=np.arange(12))})
    assert (study["wide"], study["series"], study["absent"]) == (True, ["SKU"], "zero")
    assert (study["orders"]["on_hand"], study["horizon"]) == ("Stock", 7)


def test_without_a_target_the_columns_are_listed(init):
    with pytest.raises(SystemExit, match=r"with --target\. It has Store, Dept, Date, Sales"):
        init({"a.csv": sales()})
