"""Writing workbooks. Each cell has its own type, so text is never a formula and keeps its zeros."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from treetrial.errors import InputError

ROWS, COLUMNS, CHARACTERS, DIGITS = 1_048_576, 16_384, 32_767, 15
EPOCH, FIRST_DAY = pd.Timestamp("1899-12-30"), pd.Timestamp("1900-03-01")
NARROWEST, WIDEST, SAMPLE = 9, 90, 200  # characters, and the rows that a width is taken from
HEADER = {"bold": True, "bg_color": "#dde6ee", "bottom": 1}
# A header stands over its values, clear of the filter's button.
LEFT, RIGHT = {"align": "left", "indent": 1}, {"align": "right", "indent": 2}
MARKED = {"bg_color": "#ffe699"}


@dataclass(frozen=True)
class Sheet:
    name: str
    table: pd.DataFrame
    frozen: int = 0  # the columns that stay in view
    numbers: dict[Any, str] = field(default_factory=dict)  # number formats, by column
    marked: np.ndarray | None = None  # for each cell, whether it is highlighted
    prose: bool = False  # Such a sheet has no filter, and is the one that opens.


def is_workbook(path: Path) -> bool:
    return (path if path.suffix else path.resolve()).suffix.lower() == ".xlsx"


def require_room(table: pd.DataFrame, above: int, path: Path) -> None:
    """`above` rows come before these."""
    advice = "Write .csv or .parquet instead"
    if above + len(table) >= ROWS:
        name, first = table.columns[0], table.iloc[ROWS - 1 - above, 0]
        raise InputError(
            f"{path}: a sheet holds at most {ROWS:,} rows, so row {ROWS + 1:,}, where column {name!r} "
            f"is {str(first)!r}, does not fit. {advice}"
        )
    if table.shape[1] > COLUMNS:
        raise InputError(f"{path}: a sheet holds at most {COLUMNS:,} columns. {advice}")
    for name, cells in table.select_dtypes(["str", "category"]).items():
        if (long := (cells.astype("str").str.len() > CHARACTERS).to_numpy()).any():
            raise InputError(
                f"{path}: column {name!r}, row {above + long.argmax() + 2}: a sheet holds at most "
                f"{CHARACTERS:,} characters in a cell. {advice}"
            )


def save_workbook(sheets: Sequence[Sheet], path: Path) -> None:
    from xlsxwriter import Workbook

    with (
        path.open("wb") as file,
        Workbook(file, {"constant_memory": True, "use_zip64": True}) as book,
    ):
        # With a fixed date, the same rows give the same bytes.
        book.set_properties({"created": pd.Timestamp("2000-01-01")})
        for each in sheets:
            _fill(book, book.add_worksheet(each.name), each)


def _fill(book: Any, page: Any, sheet: Sheet) -> None:
    table, columns = sheet.table, []
    for at, (name, cells) in enumerate(table.items()):
        values, number = _as_cells(cells)
        side = LEFT if sheet.prose or number == "@" else RIGHT
        style = side | {"num_format": sheet.numbers.get(name, number)}
        [title], own = _as_cells(pd.Series([name]))
        page.set_column(at, at, _width(title if own == "@" else own, values, number))
        _writer(page, own)(0, at, title, book.add_format(HEADER | side | {"num_format": own}))
        styles = book.add_format(style), book.add_format(style | MARKED)
        columns.append((values, _writer(page, "" if cells.dtype == object else number), styles))
    marked = np.zeros(table.shape, bool) if sheet.marked is None else sheet.marked
    for row, marks in enumerate(marked.tolist()):
        for at, (values, write, styles) in enumerate(columns):
            if values[row] is not None:
                write(row + 1, at, values[row], styles[marks[at]])
    page.freeze_panes(1, sheet.frozen)
    page.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    page.set_landscape()
    page.repeat_rows(0)
    page.fit_to_pages(1, 0)
    if sheet.prose:
        page.activate()
    else:
        page.autofilter(0, 0, len(table), table.shape[1] - 1)


def _as_cells(cells: pd.Series) -> tuple[list[Any], str]:
    """The values and their number format. What Excel has no type for, such as a long code, is text."""
    kind, number = cells.dtype.kind, "General"
    if kind == "M" and cells.dt.tz is None and not (cells < FIRST_DAY).any():
        cells = (cells - EPOCH) / pd.Timedelta(days=1)
        number = "yyyy-mm-dd" + " hh:mm:ss" * bool((cells % 1 > 0).any())
    elif kind in "fb" or (kind in "iu" and not (cells.abs() >= 10**DIGITS).any()):
        cells = cells.astype(float).mask(lambda values: np.isinf(values))
    elif cells.dtype != object:
        cells, number = cells.astype("str").replace("", None), "@"
    return cells.astype(object).where(cells.notna(), None).tolist(), number


def _writer(page: Any, number: str) -> Callable[..., None]:
    def write(row: int, column: int, value: Any, style: Any) -> None:
        if not isinstance(value, str):
            page.write_number(row, column, value, style)
        elif value.startswith("<r>"):
            # XlsxWriter would take this for rich text of its own, and copy it in as XML.
            page.write_rich_string(row, column, "<", "r", value[2:], style)
        else:
            page.write_string(row, column, value, style)

    return write if number in ("@", "") else page.write_number


def _width(title: str, values: list[Any], number: str) -> int:
    """Excel shows a number or a date that does not fit as ####. A filter's button takes room too."""
    texts = [each for each in values[:: len(values) // SAMPLE + 1] if isinstance(each, str)]
    largest = max((abs(each) for each in values if isinstance(each, float)), default=0)
    shown = number if number.startswith("y") else f"{largest:,.2f}"
    return min(max(NARROWEST, len(title) + 5, *(len(each) + 4 for each in [shown, *texts])), WIDEST)
