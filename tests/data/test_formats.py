"""A column's format comes from that column alone, and a cell changes how no other is read."""

import numpy as np
import pandas as pd
import pytest
from helpers import column, dataset_of, notes, read, reader_of, saved_as
from hypothesis import given, settings
from hypothesis import strategies as st

from treetrial.errors import InputError


def csv(values, sep=",", **others):
    return pd.DataFrame({"x": values, "outcome": "ok"} | others).to_csv(index=False, sep=sep)


def new_column(training, new, sep=",", **keys):
    """The values of a new file's column, with None for each cell that does not fit."""
    table, checks = reader_of(csv(training), **keys)(csv(new, sep))
    return [
        None if row in checks.unusable.get("x", ()) else each for row, each in table["x"].items()
    ]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,5", "12,50", "3"], [1234.5, 12.5, 3]),
        (["1 234,5", "1'234,5", "1.234"], [1234.5, 1234.5, 1234]),
        (["12,34,567.5", "1,234"], [1234567.5, 1234]),
        (["25%", "7.1 %", "-0.5%", "0"], [0.25, 0.071, -0.005, 0]),
        (["679.50 Dr", "2,328.18 Cr", "5.00CR", "0.00"], [-679.5, 2328.18, 5, 0]),
        (["679.50", "2,328.18 Cr", "1.5"], [679.5, -2328.18, 1.5]),
        (["-$5.50", "$-5.50", "($5.50)", "$(5.50)", "USD 1"], None),
        (["-$5.50", "$-5.50", "($5.50)", "$(5.50)", "7"], [-5.5, -5.5, -5.5, -5.5, 7]),
        (["1.50 Cr", "2.50 Cr"], [1.5, 2.5]),
        (["0", "0", "0", "5%"], [0, 0, 0, 0.05]),
        (["SEK 12.50", "SEK 3"], [12.5, 3]),
        (["0.5kg", "39.5kg"], [0.5, 39.5]),
        (["$ 1.50", "$ -", "$ 2"], [1.5, 0, 2]),
        (["1 day", "2 days", "3"], [1, 2, 3]),
        (["1:30", "0:00:20", "1 days 01:00:00"], [5400, 20, 90_000]),
    ],
)
def test_numbers(cells, values):
    if values is None:
        with pytest.raises(InputError, match=r"row 6: 'USD 1' is not in \$"):
            column(cells)
    else:
        assert column(cells).tolist() == values


def test_each_column_has_its_own_decimal_mark():
    table = read(csv(["4.137", "2.001"], choices=["1,2", "1,3"], price=["12,50", "1.200"]))[0]
    assert (table["x"].tolist(), table["price"].tolist()) == ([4.137, 2.001], [12.5, 1200])


def test_a_column_that_cannot_decide_is_asked_about_and_the_answer_holds():
    text = csv(["52.520", "48.137"], ";", price=["12,50", "1.200"], pay=["52.520", "48.137"])
    with pytest.raises(InputError, match=r"column 'x', row 2.*'decimal: \{\"x\": \"\.\"\}'"):
        read(text)
    assert read(text, decimal=".")[0].loc[2].tolist() == [52.52, "ok", 12.5, 52.52]
    assert read(text, decimal={"X": ".", "pay": ","})[0].loc[2].tolist() == [
        52.52,
        "ok",
        12.5,
        52520,
    ]
    with pytest.raises(InputError, match="no column 'pai', which 'decimal' names"):
        read(text, decimal={"pai": ","})


@pytest.mark.parametrize("units", [("k", "M"), (" kg", " g"), (" D", " C"), ("", "*")])
def test_amounts_that_cannot_be_read_do_not_become_an_id(units):
    cells = [f"{row + 0.25}{units[row % 2]}" for row in range(60)]
    with pytest.raises(InputError, match=r"column 'x', row \d.*'categories' or 'ignore'"):
        column(cells)
    assert column(cells, categories="x").nunique() == 60


@pytest.mark.parametrize(
    "cells",
    [
        [f"E{row}.9" for row in range(60)],
        [f"10.0.0.{row}" for row in range(60)],
        [f"INV-{row:04}" for row in range(60)],
        ["1 year", "6 months", "2 years", "30 days"] * 9,
        ["1.2.3", "1.10.0", "2.0.1"],
        ["Market 12", "Outlet 15", "Market 10"],
        ["1-Jan", "15-Jan", "30-Mar"],
        ["5+", "1-2", "3-4"],
    ],
)
def test_codes_stay_labels(cells):
    assert column(cells).tolist() == cells


@pytest.mark.parametrize(
    ("training", "new", "sep", "values"),
    [
        (["2.125", "3.5"], ["2.500", "7.125", "2,5"], ",", [2.5, 7.125, None]),
        (["2,125", "3,5"], ["2,500", "2.5", "1.234,5"], ",", [2.5, None, 1234.5]),
        # Another separator may mean another locale. Then training's values say what 2,500 is.
        (["2.125", "3.5"], ["2,500", "2.500", "2,5"], ";", [2.5, 2.5, 2.5]),
        (["2125.5", "3.5"], ["2,500", "2.500", "2,5"], ";", [2500, 2500, 2.5]),
        (["2125.125", "3.5"], ["2,500", "2,5"], ";", [None, 2.5]),
        (["5%", "45%"], ["25%", "0.25", "25", "1e999%"], ",", [0.25, 0.25, None, None]),
        (["0.05", "0.45"], ["25%", "0.25"], ",", [0.25, 0.25]),
        (["5", "45"], ["25%", "25"], ",", [None, 25]),
        (["$5", "$45"], ["€5", "5", "5 Cr"], ",", [None, 5, None]),
        (["1", "0"], ["TRUE", "no", "maybe"], ",", [1, 0, None]),
        (["1", "7"], ["TRUE", "3"], ",", [None, 3]),
        (["True", "False"], ["1", "0", "yes", "FALSE"], ",", ["True", "False", "True", "False"]),
    ],
)
def test_a_new_file_is_read_by_the_saved_format(training, new, sep, values):
    assert new_column(training, new, sep) == values


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["01JAN2022", "02JAN2022:10:30:00", "."], ["2022-01-01", "2022-01-02 10:30", None]),
        (["2022-01-01", "NA", "0000-00-00"], ["2022-01-01", None, None]),
        (
            ["Monday, 6th January 2025", "Sept 6, 2025", "6. März 2025"],
            ["2025-01-06", "2025-09-06", "2025-03-06"],
        ),
        (
            ["1/13/2025 12:05 AM", "1/2/2025 12:05:30 pm", "1/2/2025 3 PM"],
            ["2025-01-13 00:05", "2025-01-02 12:05:30", "2025-01-02 15:00"],
        ),
        (["Mon Jan  6 10:00:00 2025", "2025-01-06T10"], ["2025-01-06 10:00"] * 2),
        (
            ["2005Q1", "Q4 2005", "2005-q2", "3Q05", "FY2005 Q2"],
            ["2005-01-01", "2005-10-01", "2005-04-01", "2005-07-01", "2005-04-01"],
        ),
        (
            ["2019-W02", "2020W53", "KW 1/2019", "2019-W02-3"],
            ["2019-01-07", "2020-12-28", "2018-12-31", "2019-01-09"],
        ),
        (["2019-02", "2019-40"], ["2019-01-07", "2019-09-30"]),
        (
            ["Jan-16", "16-Feb", "March 2016", "2016M04", "05/2016"],
            [f"2016-0{month}-01" for month in range(1, 6)],
        ),
        (["01.2021", "10.2020", "12.2020"], ["2021-01-01", "2020-10-01", "2020-12-01"]),
        (["2016.01", "2016.1", "2016.12"], ["2016-01-01", "2016-10-01", "2016-12-01"]),
        (["2016.1", "2016.10", "2016.12"], ["2016-01-01", "2016-10-01", "2016-12-01"]),
        (["2005-06", "2015/16"], ["2005-01-01", "2015-01-01"]),
        (["2024-01-10 1305", "2024-01-10T130510"], ["2024-01-10 13:05", "2024-01-10 13:05:10"]),
        (["2019-01-07/2019-01-13"], ["2019-01-07"]),
        (["99/12/31", "98/01/02"], ["1999-12-31", "1998-01-02"]),
    ],
)
def test_dates_and_periods(cells, days):
    assert column(cells).tolist() == [pd.Timestamp(day) if day else pd.NaT for day in days]


@pytest.mark.parametrize(
    "cell",
    [
        "Mon Jan 06 2025 00:05:00 GMT+0100 (Central European Time)",
        "2025-01-06 00:05:00 UTC+1",
        "01/06/2025 12:05:00 AM +01:00",
        "2025-01-06 00:05 CET",
        "05/Jan/2025:16:05:00 -0700",
        "2025-01-06T04:35:00.000+0530",
        "2025-01-05T23:05Z",
    ],
)
def test_an_offset_gives_the_right_instant(cell):
    times = column([cell], time="x", timezone="Asia/Tokyo", dates="month_first")
    assert str(times[2]) == "2025-01-06 08:05:00+09:00"


def test_times_with_and_without_offsets_need_the_zone():
    cells = ["2025-07-01 10:00+00:00", "2025-07-01 12:00"]
    with pytest.raises(InputError, match=r"row 3.*has no offset.*'timezone: Europe/Berlin'"):
        column(cells, time="x")
    for keys in {"time": "x"}, {}:
        assert column(cells, timezone="Europe/Berlin", **keys).nunique() == 1
    assert new_column(["2025-07-01 10:00+02:00"], cells) == [pd.Timestamp("2025-07-01 10:00"), None]


@pytest.mark.parametrize(
    ("first", "last"), [(1940, 2004), (1925, 1985), (2015, 2031), (1995, 2060)]
)
def test_the_century_comes_from_the_column(first, last):
    days = pd.Series(pd.date_range(f"{first}-03-15", f"{last}-03-15", periods=300).normalize())
    cells = days.dt.strftime("%d/%m/%y")
    assert column(cells).tolist() == days.tolist()
    assert new_column(cells, [cells[0], f"{first}-03-15"]) == [days[0]] * 2


def test_a_century_that_the_column_does_not_show_is_asked_for():
    cells = ["15/03/45", "15/03/65"]
    with pytest.raises(InputError, match=r"column 'x', row 2.*'first_year: 1930'"):
        column(cells)
    assert column(cells, first_year=1930).dt.year.tolist() == [1945, 1965]
    assert column(cells, first_year={"x": 2000}).dt.year.tolist() == [2045, 2065]


def test_a_year_that_may_come_first_is_asked_about():
    days = pd.date_range("2024-01-01", periods=500)
    with pytest.raises(InputError, match="'dates: year_first'"):
        column(days.strftime("%y/%m/%d"))
    assert column(days.strftime("%y/%m/%d"), dates="year_first").tolist() == days.tolist()
    assert column(days.strftime("%d/%m/%y")).tolist() == days.tolist()


def test_days_without_a_year_are_not_months():
    with pytest.raises(InputError, match="with their year"):
        column(pd.date_range("2025-01-01", periods=90).strftime("%b-%d"), time="x")


def test_one_date_does_not_settle_the_order_of_the_others():
    april = pd.Timestamp("2025-04-03")
    assert new_column(["2025-01-01"], ["03/04/2025", "13/04/2025"]) == [
        None,
        april + pd.Timedelta(days=10),
    ]
    assert new_column(["2025-01-01"], [f"{day:02}/04/2025" for day in range(3, 31)])[0] is None
    assert new_column(["2025-01-01"], ["03/04/2025"], dates="day_first") == [april]
    assert new_column(["2025-01-01"], ["25-04-13"]) == [None]
    assert new_column(["01/25/2024"], ["03.04.2025"], ";") == [april]


@pytest.mark.parametrize(
    ("cell", "mark", "sep"), [("1.234", ",", ","), ("1.234", ",", ";"), ("1,234", ".", ",")]
)
def test_one_marked_cell_among_whole_numbers_follows_the_study(cell, mark, sep):
    assert column(["5", cell, *["7"] * 9000], sep, decimal=mark)[3] == 1234
    assert new_column(["5", "7"], [cell], sep, decimal=mark) == [1234]


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ([f"{row}.5 K" for row in range(40)] + ["950"], "is not in k"),
        (["45:30", "1:02:10"], "minutes and seconds"),
    ],
)
def test_cells_on_two_scales_are_refused(cells, problem):
    with pytest.raises(InputError, match=problem):
        column(cells)


@pytest.mark.parametrize("layout", ["%d%m%Y", "%m%d%Y", "%m%Y", "%m.%Y"])
def test_times_written_as_numbers_are_put_in_order(layout):
    days = pd.date_range("2023-01-01", periods=90, freq="9D" if "%d" in layout else "MS")
    assert column(days.strftime(layout), time="x").tolist() == days.tolist()


def test_a_rate_is_no_month():
    assert column(["1.2021", "1.2034", "1.1987"]).tolist() == [1.2021, 1.2034, 1.1987]


def test_codes_that_differ_in_case_stay_apart_and_words_do_not():
    assert column(["3kQxa", "3kQxA", "3kQxb"]).nunique() == 3
    assert new_column(["3kQxa", "3kQxA", "3kQxb"], ["3kQxB"]) == ["3kQxB"]
    assert column(["sku01", "SKU01", "Sku01", "PayPal", "paypal"]).nunique() == 2
    assert column(["a", "A"], case="keep").nunique() == 2


@pytest.mark.parametrize(("no", "yes"), [("false", "true"), ("No", "Yes"), ("f", "t"), ("0", "1")])
def test_a_true_target_is_positive_however_common(no, yes):
    table = pd.DataFrame({"x": np.arange(100) % 7, "outcome": [yes, yes, yes, no] * 25})
    assert dataset_of(table).classes.names == [no, yes]
    assert dataset_of(table, positive="false").classes.names == [yes, no]
    typed, checks, _ = read(
        saved_as(table.assign(outcome=table["outcome"] == yes), "parquet"), "a.parquet"
    )
    assert (typed["outcome"] == "True").mean() == 0.75 and not notes(checks)


TRAINING = {
    "point": ["2.125", "1,200.5", "3.5", "7.750"],
    "comma": ["2,125", "1.200,5", "3,5", "7,750"],
    "share": ["5%", "12.5%", "45%", "1%"],
    "day": ["03/04/25", "13/04/25", "01/02/99", "02/01/24"],
    "iso": ["2025-04-03", "2025-04-13 10:00", "2024-01-02", "2024-02-01"],
    "word": ["web", "Shop", "web", "phone"],
}
SPOILT = st.sampled_from(
    [
        "2,5",
        "2.5",
        "1.234",
        "04/13/25",
        "13/04/2025",
        "25",
        "WEB",
        "Total",
        "2025-04-03T00:00+05:00",
        "",
    ]
) | st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), max_size=8)


@pytest.mark.parametrize("name", TRAINING)
def test_a_spoilt_cell_changes_no_other(name):
    cells = TRAINING[name]
    read_new = reader_of(csv(cells))
    clean = {sep: read_new(csv(cells, sep))[0]["x"] for sep in ",;"}

    @settings(max_examples=25)
    @given(st.integers(0, 3), SPOILT, st.sampled_from(",;"))
    def check(row, cell, sep):
        spoilt = read_new(csv([*cells[:row], cell, *cells[row + 1 :]], sep))[0]["x"]
        others = clean[sep].drop(row + 2)
        assert spoilt[others.index].astype(object).equals(others.astype(object))

    check()
