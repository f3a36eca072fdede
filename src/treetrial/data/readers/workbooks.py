"""Spreadsheets, read as they are shown. Each cell keeps its type."""

import re
from collections.abc import Collection, Iterator
from datetime import date, datetime, time
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from treetrial.data.checks import Checks
from treetrial.data.formats.cells import as_text
from treetrial.data.readers.header import HEAD_LINES, count_named, find_header
from treetrial.errors import listing

# Hidden rows or columns, a formula with no stored value, or a format that pads a code with zeros.
NEEDS_A_CLOSER_LOOK = re.compile(
    rb'<(?:\w+:)?(?:row|col) [^>]*hidden="[1t]|f>\s*(?:<(?:\w+:)?v\s*/>|<(?:\w+:)?v></|</(?:\w+:)?c>)'
    rb'|formatCode="00+"'
)
HIDDEN_OR_MERGED_IN_ODS = re.compile(rb'rows-spanned="(?!1")|visibility="(?:collapse|filter)"')
type Rows = list[list[Any]]
type Merges = list[tuple[tuple[int, int], tuple[int, int]]]


def read_workbook(
    path: Path, wanted: Collection[str], checks: Checks
) -> Iterator[tuple[list[str], pd.DataFrame, str]]:
    try:
        sheet, rows, merges = _best_sheet(path, wanted, checks)
        header = find_header(list(map(_names, rows[:HEAD_LINES])), wanted, checks)
        header = _fill_merged(rows, merges, header, checks)
        cells = pd.DataFrame(rows, range(1, len(rows) + 1), dtype=object).iloc[header + 1 :]
        cells = cells.set_axis(_names(rows[header]), axis="columns")
        if path.suffix.lower() == ".ods" and _contains(path, HIDDEN_OR_MERGED_IN_ODS):
            raise checks.error(
                "it has merged or hidden rows. Save it as .xlsx, where they are read as shown"
            )
        if path.suffix.lower() in (".xlsx", ".xlsm") and _contains(path, NEEDS_A_CLOSER_LOOK):
            cells = _as_shown(cells, path, sheet, wanted, checks)
    except (CalamineError, BadZipFile) as error:
        raise checks.error(f"cannot read the file: {error}") from None
    columns = {at: _column(column) for at, (_, column) in enumerate(cells.items())}
    yield list(cells), pd.DataFrame(columns), ""


def _best_sheet(path: Path, wanted: Collection[str], checks: Checks) -> tuple[str, Rows, Merges]:
    """Of the sheets that are shown, the first whose header names the most wanted columns."""
    book, merges = CalamineWorkbook.from_path(path), path.suffix.lower() != ".ods"
    sheets, named = {}, {}
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges)
            sheets[about.name] = sheet
            head = sheet.to_python(skip_empty_area=False, nrows=HEAD_LINES)
            full = [names for names in map(_names, head) if sum(map(bool, names)) > sheet.width / 2]
            counts = [count_named(names, wanted) for names in full] or [0]
            # A sheet that describes the columns has their names too, but not in its first full row.
            named[about.name] = max(counts) + (counts[0] > 0) / 2
    name = max(sheets, key=named.__getitem__, default="")
    hidden = [repr(each) for each in book.sheet_names if each not in sheets]
    if hidden and wanted and not named.get(name):
        raise checks.error(
            f"no sheet that is shown has the column {next(iter(wanted))!r}. If it is in "
            f"{listing(hidden)}, unhide that sheet"
        )
    if len(book.sheet_names) > 1:
        checks.note("sheet", "", f"Of {len(book.sheet_names)} sheets, only {name!r} was read")
    best = sheets[name]
    rows: Rows = best.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    return name, rows, best.merged_cell_ranges if merges else []


def _fill_merged(rows: Rows, merges: Merges, header: int, checks: Checks) -> int:
    """A cell holds for each row that it spans. Returns the header's last row, which has its names."""
    header = max([header, *(bottom for (top, _), (bottom, _) in merges if top == header)])
    for (top, column), (bottom, _) in merges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    for column in sorted({at for (top, at), (bottom, _) in merges if header < top < bottom}):
        for name in _names(rows[header][column : column + 1]):
            checks.note("merged", name, "A merged cell holds for each row that it spans")
    return header


def _names(row: list[Any]) -> list[str]:
    return as_text(_column(pd.Series(row, dtype=object))).fillna("").tolist()


def _contains(path: Path, pattern: re.Pattern[bytes]) -> bool:
    with ZipFile(path) as archive:
        parts = (name for name in archive.namelist() if name.endswith(".xml"))
        return any(pattern.search(archive.read(name)) for name in parts)


def _as_shown(
    cells: pd.DataFrame, path: Path, name: str, wanted: Collection[str], checks: Checks
) -> pd.DataFrame:
    """openpyxl sees what the quick reader does not, but takes twenty times as long."""
    from openpyxl import load_workbook

    sheet, stored = load_workbook(path)[name], load_workbook(path, data_only=True)[name]
    spans = [each for each in sheet.column_dimensions.values() if each.hidden]
    hidden = {at - 1 for span in spans for at in range(span.min, span.max + 1)}
    # A column that the study names was meant, even if it is tucked away.
    shown = [
        at for at, title in enumerate(cells) if at not in hidden or count_named([title], wanted)
    ]
    for at in sorted(hidden - set(shown)):
        if at < cells.shape[1]:
            checks.note("hidden_column", cells.columns[at], "Left out: the sheet hides it")
    rows = cells.index.to_series(name="")
    folded = rows.map(lambda row: sheet.row_dimensions[row].hidden).astype(bool)
    hidden_rows = rows[folded & cells.notna().any(axis="columns")]
    checks.rows += len(hidden_rows)
    checks.set_aside("hidden_rows", hidden_rows, "being hidden in the sheet")
    cells = cells[~folded].copy()
    for at in shown:
        for position, row in enumerate(cells.index):
            cell, value = sheet.cell(row, at + 1), stored.cell(row, at + 1)
            # A formula whose result is empty text is stored with that type.
            if cell.data_type == "f" and value.value is None and value.data_type == "n":
                raise checks.error(
                    f"column {cells.columns[at]!r}, row {row}: the formula has no stored value. Open "
                    "the workbook in a spreadsheet program and save it, so that it is calculated"
                )
            if isinstance(value.value, int) and re.fullmatch("00+", cell.number_format):
                cells.iat[position, at] = str(value.value).zfill(len(cell.number_format))
    return cells.iloc[:, shown]


def _column(cells: pd.Series) -> pd.Series:
    """Of one type if its cells are, and otherwise of objects."""
    values = pd.Series(map(_value, cells), cells.index, object)
    kinds = set(map(type, values.dropna()))
    return values.astype("boolean") if kinds == {bool} else values.infer_objects()


def _value(cell: Any) -> Any:
    match cell:
        case float() | bool() | datetime() | None:
            return cell
        case str():
            return cell.strip() or None
        case int():
            return float(cell)
        case date():
            return datetime.combine(cell, time())
        case time():
            return datetime.combine(date.min, cell) - datetime.min
        case CellError():
            return "#N/A"
    return cell
