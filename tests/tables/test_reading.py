import gzip
import re

import numpy as np
import pandas as pd
import pytest
from helpers import claims_table, dataset_of, read

from treetrial.errors import InputError
from treetrial.study import TableSettings
from treetrial.tables.checks import Checks, LenientChecks
from treetrial.tables.columns import read_new_tables, read_table

TABLE = claims_table(60)
CLEAN = TABLE.to_csv(index=False)
LINES = CLEAN.splitlines(keepends=True)
KEYS = {"id": "claim", "time": "opened"}


def dated(layout):
    return TABLE.assign(opened=pd.to_datetime(TABLE["opened"]).dt.strftime(layout))


VARIANTS = {
    "semicolons and decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Claims export\nMade on,Monday\n\n" + CLEAN,
    "empty rows": "".join([*LINES[:5], "\n", ",,,,,\n", "   \n", *LINES[5:], "\n\n"]),
    "spaces": CLEAN.replace(",", " , "),
    "capitals": CLEAN.upper(),
    "mixed case": CLEAN.replace("fraud", "Fraud", 2).replace("web", "WEB.", 1),
    "totals": CLEAN + "Total,,12345,,,\n",
    "index column": TABLE.to_csv(),
    "reversed columns": TABLE.iloc[:, ::-1],
    "thousands and currency": TABLE.assign(amount=TABLE["amount"].map("${:,.2f}".format)),
    "units": TABLE.assign(age=TABLE["age"].map("{} years".format)),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "month names": dated("%d %b %Y"),
    "compact dates": dated("%Y%m%d"),
    "Chinese dates": dated("%Y年%m月%d日"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_gives_the_same_dataset(variant):
    found, clean = dataset_of(VARIANTS[variant], **KEYS), dataset_of(CLEAN, **KEYS)
    pd.testing.assert_frame_equal(*(each.table.reset_index(drop=True) for each in (found, clean)))
    times = read(VARIANTS[variant], **KEYS)[0]["opened"]
    assert times.tolist() == pd.to_datetime(TABLE["opened"]).tolist()


def test_gzip_and_a_named_encoding():
    clean = read(CLEAN)[0]
    assert read(gzip.compress(CLEAN.encode()), name="a.csv.gz")[0].equals(clean)
    assert read(CLEAN.encode("cp1252"), encoding="cp1252")[0].equals(clean)
    assert read(CLEAN.encode("utf-16"), encoding="utf-16")[0].equals(clean)


def column(values, **keys):
    return read(pd.DataFrame({"x": values, "outcome": "ok"}), **keys)[0]["x"]


def test_labels_stay_as_typed():
    assert column(["NA", "None", "DE"]).tolist() == ["NA", "None", "DE"]
    assert column(["007", "7", "12"]).tolist() == ["007", "7", "12"]


def test_numbers_as_accountants_write_them():
    found = column(["(1,200.50)", "3-", "−4", "１２", "1e3", "n/a", "#DIV/0!"])
    np.testing.assert_array_equal(found, [-1200.5, -3, -4, 12, 1000, np.nan, np.nan])


def test_the_study_settles_what_is_ambiguous():
    assert column(["1,234", "5"], decimal=",").tolist() == [1.234, 5]
    assert column(["1,234", "5"], decimal=".").tolist() == [1234, 5]
    assert column(["03/04/2025"], dates="day_first")[2] == pd.Timestamp("2025-04-03")
    assert column(["03/04/2025"], dates="month_first")[2] == pd.Timestamp("2025-03-04")
    assert column(["45663"], time="x", dates="serial")[2] == pd.Timestamp("2025-01-06")
    assert column(["1", "2", "3", "lost"], missing=["LOST"]).isna().tolist() == [0, 0, 0, 1]


def test_times_with_offsets_are_instants():
    times = column(["2025-03-01T02:00+05:30", "2025-02-28T22:00Z"], time="x")
    assert times.tolist() == [pd.Timestamp("2025-02-28 20:30"), pd.Timestamp("2025-02-28 22:00")]


def altered(name, value):
    table = TABLE.astype(str)
    table.loc[7, name] = value
    return "A title\n\n" + table.to_csv(index=False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (altered("amount", "lots"), "column 'amount', row 11: 'lots' is not a number"),
        (altered("amount", "inf"), "column 'amount', row 11: 'inf' is infinite"),
        (altered("opened", "2025-02-30"), "column 'opened', row 11: '2025-02-30' is not a date"),
        (altered("opened", ""), "column 'opened', row 11: the empty cell gives the row no time"),
        (CLEAN + "a,b,c,d,e,f,g\n", "row 62 has 7 cells but the header has 6"),
        (CLEAN.replace("age", "Amount"), "two columns are called 'Amount'"),
        (CLEAN.replace("outcome", "outcomes"), "no column 'outcome'.*Did you mean 'outcomes'"),
        (CLEAN.encode("cp1252"), "not utf-8 text.*'encoding: cp1252'"),
        (dated("%d/%m/%Y")[:5], "row 2.*'06/01/2025' could start with the day or the month"),
        (TABLE.assign(amount="1,234"), "'1,234' could have a decimal mark or a thousands mark"),
        (LINES[0], "no rows below the header"),
        ("", "the file is empty"),
    ],
    ids=lambda value: re.sub(r"\W", "", str(value))[:20],
)
def test_bad_input_is_located(content, message):
    with pytest.raises(InputError, match=rf"^data\.csv: .*{message}"):
        read(content, **KEYS)


def test_every_repair_is_noted():
    messy = VARIANTS["mixed case"].replace(",ok", ", ok", 1) + "\nTotal,,12345,,,\n"
    checks = read("A title\n" + messy, **KEYS)[1]
    assert {note["check"] for note in checks.notes} == {
        *("title", "spaces", "spelling", "empty_rows", "totals")
    }
    assert read(CLEAN, **KEYS)[1].notes == []


def test_parquet_and_a_workbook_give_the_same_table(tmp_path):
    typed = TABLE.assign(
        opened=pd.to_datetime(TABLE["opened"]), amount=(TABLE["amount"] / 7).round(3)
    )
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"notes": ["see the next sheet"]}).to_excel(book, sheet_name="About")
        typed.to_excel(book, sheet_name="Claims", startrow=2, index=False)
    clean = read(typed, **KEYS)[0].reset_index(drop=True)
    for name, content in (
        ("a.xlsx", (tmp_path / "a.xlsx").read_bytes()),
        ("a.parquet", typed.to_parquet()),
    ):
        pd.testing.assert_frame_equal(read(content, name, **KEYS)[0].reset_index(drop=True), clean)
        with pytest.raises(InputError, match="cannot read the file"):
            read(content[:200], name)


def test_awkward_column_names_are_kept():
    names = {"amount": "amount [€], net: x", "age": "年龄"}
    assert {each.name for each in dataset_of(TABLE.rename(columns=names)).features} >= {
        *names.values()
    }


def test_labels_that_only_look_alike_stay_apart():
    assert column(["500", "500,000", "500.0"], categories=["x"]).nunique() == 2
    assert len(read("x,damage,outcome\n1,Minor,\n2,Minor,\n3,Total,\n")[0]) == 3


def test_na_beside_numbered_classes_is_no_class():
    assert read("x,outcome\n1,0\n2,NA\n3,1\n")[0]["outcome"].isna().tolist() == [0, 1, 0]
    assert read("x,outcome\n1,EU\n2,NA\n3,AS\n")[0]["outcome"].notna().all()


def test_a_new_file_is_read_as_training_was(tmp_path):
    study, path = TableSettings(task="classification", target="y"), tmp_path / "a.csv"
    path.write_text("mass,day,y\n1 kg,03/14/2025,a\n2 kg,03/15/2025,b\n")
    _, schema = read_table(path, study, Checks("a"))

    def read_new(rows):
        path.write_text("mass,day\n" + rows)
        checks = LenientChecks("b")
        return next(
            read_new_tables(path, ["mass", "day"], [], study, schema, checks)
        ), checks.unusable

    table, unusable = read_new("3 kg,03/04/2025\n0,TBD\n5 lb,TBD\n")
    assert (table["mass"][2], table["mass"][3], table["day"][2].month) == (3, 0, 3)
    assert unusable == {"mass": [4], "day": [3, 4]}
    with pytest.raises(InputError, match="day_first, where training's were month_first"):
        read_new("3,03/04/2025\n3,13/04/2025\n")
