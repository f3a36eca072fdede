"""Parquet files and workbooks keep their types, and a workbook is read as it is shown."""

import io
from datetime import time
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from helpers import PANEL, claims_table, notes, panel, read, reader_of, saved_as

from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks
from treetrial.errors import InputError
from treetrial.tasks.base import Task

TABLE = claims_table(60)


def from_parquet(columns, **keys):
    table = pa.table(columns | {"outcome": ["a", "b"]})
    pyarrow.parquet.write_table(table, file := io.BytesIO())
    return read(file.getvalue(), "a.parquet", **keys)[:2]


def test_parquet_types_do_not_pass_through_text():
    table, _ = from_parquet(
        {
            "exact": [Decimal("1.234"), Decimal("7.100")],
            "text": ["12,5", "3,25"],
            "seconds": pa.array([3600, 60], pa.duration("s")),
            "nanoseconds": pa.array([3600 * 10**9, 60 * 10**9], pa.duration("ns")),
            "clock": [time(1), time(0, 1)],
            "code": pa.array([7, 5]).dictionary_encode(),
            "key": [2**60 + 1, None],
        },
        id="key",
    )
    assert table.loc[1].tolist()[:5] == [1.234, 12.5, 3600, 3600, 3600]
    assert table["key"][1] == str(2**60 + 1)


@pytest.mark.parametrize("step", ["M", "Q", "W", "Y"])
def test_a_pandas_period_is_its_first_day(step):
    periods = pd.period_range("2024-01-01", periods=9, freq=step)
    table = pd.DataFrame({"x": periods, "outcome": "a"})
    assert (
        read(saved_as(table, "parquet"), "a.parquet")[0]["x"].tolist()
        == periods.start_time.tolist()
    )


def test_a_column_that_no_model_could_use_does_not_stop_the_rest():
    columns = {
        "x": [1, 2],
        "tags": [[1], [2, 3]],
        "blob": [b"\xff", b"\xfe"],
        "part": [{"a": 1}] * 2,
    }
    table, checks = from_parquet(columns, ignore=["tags"])
    assert (table["x"].tolist(), table["blob"].count()) == ([1, 2], 0)
    assert {"tags", "blob", "part"} == {note["column"] for note in checks.notes}


@pytest.mark.parametrize("partitions", [None, ["channel"]])
def test_a_folder_of_parts(tmp_path, partitions):
    (folder := tmp_path / "claims").mkdir()
    (folder / "_SUCCESS").touch()
    (folder / ".part-0.crc").write_text("not Parquet")
    if partitions:
        TABLE.to_parquet(folder, partition_cols=partitions)
    else:
        TABLE[:20].assign(age=None).to_parquet(folder / "part-0.parquet")
        TABLE[20:].to_parquet(folder / "part-1.snappy.parquet")
    study = TableSettings(task="classification", target="outcome")
    table = Task().read(folder, study, Checks(""))[0].sort_values("claim")
    for name in "claim", "amount", "channel":
        assert table[name].tolist() == TABLE[name].tolist()
    assert table["age"][20:].tolist() == TABLE["age"][20:].tolist()


def workbook(edit, table=TABLE):
    book = openpyxl.load_workbook(io.BytesIO(saved_as(table, "xlsx")))
    edit(book.active)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_merged_cell_holds_for_all_its_rows():
    table = read(workbook(lambda sheet: sheet.merge_cells("E2:E21")), "a.xlsx")[0]
    assert table["channel"].tolist() == [TABLE["channel"][0]] * 20 + TABLE["channel"][20:].tolist()


def test_a_merged_amount_is_not_summed_twice():
    content = workbook(lambda sheet: sheet.merge_cells("C2:C3"), panel())
    with pytest.raises(InputError, match=r"'qty' has cells that are merged.*Unmerge"):
        read(content, "a.xlsx", **PANEL | {"series": []}, period="day")


def test_a_header_of_two_rows_and_a_sheet_that_describes_the_columns():
    def decorate(sheet):
        sheet.insert_rows(1)
        sheet["F1"], sheet["C1"] = "outcome", "Claimant"
        for cells in "F1:F2", "C1:E1":
            sheet.merge_cells(cells)
        sheet["A1"], sheet["B1"] = "Case", "Case"
        about = sheet.parent.create_sheet("Columns", 0)
        for name in "column", *TABLE:
            about.append([name, "its meaning"])

    assert (
        read(workbook(decorate), "a.xlsx")[0]
        .reset_index(drop=True)
        .equals(read(TABLE)[0].reset_index(drop=True))
    )


def test_a_time_of_day_is_the_same_label_in_every_format():
    read_new = reader_of("x,outcome\n08:30:00,a\n", categories="x")
    new = saved_as(pd.DataFrame({"x": [time(8, 30)]}), "parquet")
    assert read_new(new, "b.parquet")[0]["x"].tolist() == ["08:30:00"]


def test_a_hidden_sheet_is_passed_over_or_named():
    def add_old_copy(sheet):
        old = sheet.parent.copy_worksheet(sheet)
        old.delete_rows(10, 100)
        old.sheet_state = "hidden"
        sheet.parent.move_sheet(old, -1)

    def hide(sheet):
        sheet.parent.create_sheet("Cover")["A1"] = "Claims"
        sheet.sheet_state = "hidden"

    assert len(read(workbook(add_old_copy), "a.xlsx")[0]) == len(TABLE)
    with pytest.raises(InputError, match="If it is in 'Sheet1', unhide"):
        read(workbook(hide), "a.xlsx")


def test_hidden_rows_and_columns_are_left_out_and_counted():
    def hide(sheet):
        sheet.row_dimensions[5].hidden = sheet.column_dimensions["D"].hidden = True

    table, checks, _ = read(content := workbook(hide), "a.xlsx")
    assert (5 in table.index, "age" in table, "hidden_column" in notes(checks)) == (
        False,
        False,
        True,
    )
    assert (checks.rows, checks.aside) == (60, {"being hidden in the sheet": 1})
    assert "age" in read(content, "a.xlsx", keep="age")[0]
    assert "age" not in read(content, "a.xlsx", ignore="age")[0]


def test_a_formula_with_no_stored_value_is_refused():
    with pytest.raises(InputError, match="column 'amount', row 4: the formula has no stored value"):
        read(workbook(lambda sheet: sheet.cell(4, 3, "=D4*2")), "a.xlsx")


def test_a_code_keeps_the_zeros_that_the_sheet_shows():
    def pad(sheet):
        for cell in sheet["D"]:
            cell.number_format = "00000"

    assert (
        read(workbook(pad), "a.xlsx")[0]["age"].tolist()
        == TABLE["age"].map("{:05}".format).tolist()
    )


def test_typed_cells_among_text_keep_their_values():
    table = pd.DataFrame({"x": [1.234, "12,5", "1.234,5", 7], "outcome": "a"})
    assert read(saved_as(table, "xlsx"), "a.xlsx")[0]["x"].tolist() == [1.234, 12.5, 1234.5, 7]


@pytest.mark.parametrize("first", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("second", ["csv", "xlsx", "parquet"])
def test_a_percentage_is_the_same_number_in_every_format(first, second):
    shares = np.array([5, 7.1, 25, 45])

    def saved(suffix):
        cells = [f"{each}%" for each in shares] if suffix == "csv" else (shares / 100).round(3)
        return saved_as(pd.DataFrame({"x": cells, "outcome": "a"}), suffix)

    table, _ = reader_of(saved(first), f"a.{first}")(saved(second), f"b.{second}")
    assert table["x"].tolist() == [0.05, 0.071, 0.25, 0.45]
