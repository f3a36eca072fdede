import bz2
import gzip
import re

import numpy as np
import pandas as pd
import pytest
from helpers import claims_table, column, dataset_of, notes, read, reader_of

from treetrial.errors import InputError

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
    label = clean.feature_columns[-1]
    tables = (each.table.assign(**{label: each.table[label].cat.codes}) for each in (found, clean))
    pd.testing.assert_frame_equal(*(each.reset_index(drop=True) for each in tables))
    times = read(VARIANTS[variant], **KEYS)[0]["opened"]
    assert times.tolist() == pd.to_datetime(TABLE["opened"]).tolist()


def test_gzip_and_a_named_encoding():
    clean = read(CLEAN)[0]
    assert read(gzip.compress(CLEAN.encode()), name="a.csv.gz")[0].equals(clean)
    assert read(CLEAN.encode("cp1252"), encoding="cp1252")[0].equals(clean)
    assert read(CLEAN.encode("utf-16"), encoding="utf-16")[0].equals(clean)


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


def test_a_new_file_is_read_as_training_was():
    training = "mass,day,outcome\n1 kg,03/14/2025,a\n2 kg,03/15/2025,b\n"
    table, checks = reader_of(training)("mass,day\n3 kg,03/04/2025\n0,TBD\n5 lb,13/04/2025\n")
    assert (table["mass"][2], table["mass"][3], table["day"][2].month) == (3, 0, 3)
    assert checks.unusable == {"mass": [4], "day": [3, 4]}


@pytest.mark.parametrize(
    "content",
    [
        "".join([LINES[0], *(line.replace("\n", ",\n") for line in LINES[1:])]),
        "".join([LINES[0].replace("\n", ",\n"), *LINES[1:]]),
        TABLE.rename(columns={"claim": "case"})
        .to_csv(sep="\t", index_label=False)
        .replace("case", "claim"),
        "".join([*LINES[:30], LINES[0], *LINES[30:]]),
    ],
    ids=["rows end in a separator", "the header does", "R's row names", "the header comes again"],
)
def test_a_header_that_does_not_line_up(content):
    assert read(content)[0].reset_index(drop=True).equals(read(CLEAN)[0].reset_index(drop=True))


@pytest.mark.parametrize(
    "text",
    [
        "id,x,outcome\n1,5,a,late\n2,6,b,early\n",
        "rank,x,outcome\n1,10,0,foo\n2,20,1,\n",
        "outcome\n1,5\n2,5\n",
    ],
)
def test_a_header_that_lacks_its_last_name_is_not_shifted(text):
    with pytest.raises(InputError, match=r"row 2 has \d cells but the header has"):
        read(text)


def test_row_names_beside_an_empty_last_column():
    assert read('"x","outcome","z"\n"1",5,"a",\n"2",6,"b",\n')[0]["x"].tolist() == [5, 6]


@pytest.mark.parametrize(
    ("name", "pack"), [("X.CSV.GZ", gzip.compress), ("x.Csv.Bz2", bz2.compress)]
)
def test_a_suffix_in_any_case(name, pack):
    assert read(pack(CLEAN.encode()), name)[0].equals(read(CLEAN)[0])


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize("closed_at", [None, 71, 100, 199])
def test_a_stray_quote_loses_no_row(separator, position, closed_at):
    rows = [["plain", "plain", "ab"[row % 2]] for row in range(200)]
    rows[70][position] = '"see below'
    if closed_at:
        rows[closed_at][position] = '12"'
    text = "\n".join(map(separator.join, [["x", "z", "outcome"], *rows])) + "\n"
    with pytest.raises(InputError, match=r"row 72.* opens a quote"):
        read(text)
    assert len(read(text.replace('"', ""))[0]) == 200


def test_text_of_several_lines_is_one_cell():
    letters = ["Dear Sir,\nit broke, again\nRegards", "One\n\nTwo", "A, B\nC", "plain"]
    assert column(letters).tolist() == letters


def report(label, above=False, blank=True):
    """Orders by branch, with a row that adds up each branch, and one that adds up all."""
    random, rows = np.random.default_rng(0), []
    for branch in "Alder", "Birch", "Cedar":
        own = [[branch, "web", random.integers(1, 999) / 4] for _ in range(12)]
        total = [[label.format(branch), None if blank else "all", sum(row[2] for row in own)]]
        rows += total + own if above else own + total
    whole = sum(row[2] for row in rows) / 2
    rows += [["Grand Total", None, whole], ["Average", None, whole / 36]]
    return pd.DataFrame(rows, columns=["branch", "channel", "amount"])


@pytest.mark.parametrize(
    "label",
    ["{} Total", "Total {}", "Subtotal", "{} Ergebnis", "Total for {}", "{} Result", "Sous-total"],
)
@pytest.mark.parametrize(("above", "blank"), [(False, True), (True, True), (False, False)])
def test_subtotals_are_set_aside(label, above, blank):
    table, checks, _ = read(report(label, above, blank), task="regression", target="amount")
    assert (len(table), table["branch"].nunique()) == (36, 3)
    assert (checks.rows, checks.aside) == (41, {"adding up other rows": 5})


def test_subtotals_with_no_label_or_an_unknown_one():
    for label in "", "Yhteensä":
        assert len(read(report(label)[:-2], task="regression", target="amount")[0]) == 36
    assert len(read("x,outcome\n1,5\n2,6\n3,7\n6,\n")[0]) == 4


def test_a_last_row_that_adds_up_needs_no_label():
    assert len(read(CLEAN + f",,{TABLE['amount'].sum():.2f},,,\n")[0]) == len(TABLE)


def test_a_level_called_total_is_data():
    damage = np.resize(["Minor", "Total", "Major", "Total loss", "Total"], len(TABLE))
    table = TABLE.assign(claim=damage, age=TABLE["age"].mask(damage == "Total"))
    assert len(read(table)[0]) == len(TABLE)
    new = table[2:5].to_csv(index=False)
    scored, checks = reader_of(table)(new)
    assert (scored["claim"].tolist(), "totals" in notes(checks)) == (
        ["Major", "Total loss", "Total"],
        False,
    )
