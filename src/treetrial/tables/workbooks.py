"""Spreadsheets, as the text that their cells would be exported as."""

import re
from datetime import date
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from treetrial.tables.checks import Checks


def read_sheets(path: Path, checks: Checks) -> dict[str, list[list[str]]]:
    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise checks.error(f"cannot read the file: {error}") from None
    return {
        name: [[_as_text(cell) for cell in row] for row in rows] for name, rows in sheets.items()
    }


def _as_text(cell: object) -> str:
    if isinstance(cell, date):
        return cell.isoformat()
    if not isinstance(cell, float):
        return str(cell)
    # With an exponent, a true 1.234 cannot be taken for a thousand, whatever the text cells do.
    return re.sub(r"^(-?[1-9]\d{0,2}\.\d{3})$", r"\1e0", repr(cell).removesuffix(".0"))
