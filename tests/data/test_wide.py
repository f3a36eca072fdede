"""Sheets with a column for each period, and lookups that are joined to periods."""

import numpy as np
import pandas as pd
import pytest
from helpers import PANEL, file_of, notes, read, saved_as
from hypothesis import given, settings
from hypothesis import strategies as st

from treetrial.errors import InputError

MONTHS = pd.date_range("2022-11-01", periods=15, freq="MS")
HEADERS = {
    "dates": MONTHS,
    "short": MONTHS.strftime("%b-%y"),
    "worded": MONTHS.strftime("Sales %B %Y"),
    "numbers": MONTHS.strftime("%Y%m"),
    "mixed": [*MONTHS[:7], *MONTHS[7:].strftime("%b %Y")],
}


def sheet(headers=MONTHS.strftime("%Y-%m"), seed=0):  # noqa: B008
    random = np.random.default_rng(seed)
    values = random.integers(99, size=(3, len(headers))) + 0.5
    values[1:][random.random((2, len(headers))) < 0.3] = np.nan
    front = pd.DataFrame({"item": ["007", "=A1", "b"], "group": ["x", "x", "y"]})
    return pd.concat([front, pd.DataFrame(values, columns=list(headers))], axis="columns")


def wide(table, suffix="csv", **keys):
    content = table if isinstance(table, str) else saved_as(table, suffix)
    return read(content, f"a.{suffix}", **PANEL | {"wide": True} | keys)


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from(list(HEADERS)), st.sampled_from(["csv", "xlsx"]))
def test_a_wide_sheet_reads_as_its_long_form(seed, headers, suffix):
    table = sheet(HEADERS[headers], seed).replace("=A1", "a")
    long = table.set_axis(["item", "group", *MONTHS], axis="columns")
    long = long.melt(["item", "group"], var_name="date", value_name="qty").dropna()
    found, expected = wide(table, suffix)[0], read(long, **PANEL)[0]
    pd.testing.assert_frame_equal(found.reset_index(drop=True), expected.reset_index(drop=True))


def test_numbered_periods():
    found = wide(sheet([f"d_{day}" for day in range(1, 13)]))[0]
    assert found["date"].unique().tolist() == list(range(1, 13))


def test_what_sums_the_periods_up_is_left_out():
    table = sheet()
    table.insert(4, "FY2022", table.iloc[:, 2:4].sum(axis="columns"))
    table.insert(2, "Total", 5)
    table = table.assign(run_rate=7, stock=3, buyer="p", **{"Q1 2024": 1, "2023": 2})
    text = "Sales by month\n\n" + table.to_csv(index=False, sep=";")
    found, checks, _ = wide(text, orders={"service": 0.9, "on_hand": "stock"})
    assert list(found) == ["item", "group", "stock", "buyer", "date", "qty"]
    assert found["qty"].sum() == sheet().iloc[:, 2:].sum(axis=None)
    assert "15 periods" in notes(checks)["wide"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t.assign(**{"2023-02": [1, "lots", 3]}), "column '2023-02', row 3: 'lots'"),
        (lambda t: t.rename(columns={"2023-02": "2023-O2"}), "'2023-O2' stands among the periods"),
        (lambda t: pd.concat([t, t[:1]]), r"007 / 2022-11-01.* \(row 5\)"),
        (lambda t: t.assign(item=["a", None, "b"]), "column 'item', row 3.* names no series"),
        (
            lambda t: t.iloc[:, :6].set_axis(["item", "group", "Jan", "Feb", "Mar", "Apr"], axis=1),
            "with their year",
        ),
        (lambda t: t.assign(qty="x"), "has a column 'qty' already"),
    ],
)
def test_errors_name_the_sheets_own_cell(change, words):
    with pytest.raises(InputError, match=words):
        wide(change(sheet()))


def test_a_period_with_no_sale_gets_its_own_price():
    days = pd.date_range("2025-01-06", periods=70)
    prices = pd.DataFrame({"date": days, "item": "a", "price": np.arange(70.0)})
    sold = days[(np.arange(70) // 7 != 4) & (days.day_of_week % 3 == 0)] + pd.Timedelta(hours=9)
    with file_of(prices, "prices.csv") as path:
        join = [{"data": str(path), "by": ["item", "date"]}]
        log = pd.DataFrame({"date": sold, "item": "a", "qty": 1})
        found = read(log, **PANEL, period="week", known=["price"], join=join)[0]
    assert found["qty"].tolist() == [3] * 4 + [0] + [3] * 5
    assert found["price"].tolist() == list(range(3, 70, 7))
