"""Which of several files holds the data, whether it is wide, and how the others join it."""

from difflib import get_close_matches
from itertools import combinations
from pathlib import Path

import pandas as pd

from treetrial.config.study import FileSettings
from treetrial.data.checks import Checks
from treetrial.data.formats.cells import as_text
from treetrial.data.formats.labels import label_key
from treetrial.data.readers.grid import read_grids
from treetrial.data.readers.header import count_named
from treetrial.data.readers.wide import period_headers
from treetrial.errors import InputError, listing, suggest
from treetrial.tasks.drafting.names import setting_of

MOST_KEYS = 4


def first_rows(path: Path, target: str | None, spelling: FileSettings) -> pd.DataFrame:
    """Enough of a file to know its columns. A target helps to find the header, where there is one."""

    def read(wanted: list[str]) -> pd.DataFrame:
        return next(read_grids(path, wanted, {}, spelling.encoding, Checks(str(path)), False)).cells

    try:
        return read([target] if target else [])
    except InputError as error:
        if f"column {target!r}" not in str(error):
            raise
        return read([])


def find_data(
    files: dict[Path, pd.DataFrame], target: str | None, may_be_wide: bool
) -> tuple[Path, bool]:
    """The first file that has the target, or else the first wide one; and whether it is wide."""
    for path, cells in files.items():
        if target and count_named(cells, [target]):
            return path, False
    for path, cells in files.items():
        mistyped = target and get_close_matches(target, list(cells), cutoff=0.75)
        if may_be_wide and period_headers(list(cells)) and not mistyped:
            return path, True
    path, cells = next(iter(files.items()))
    if target:
        raise InputError(f"{path}: no column {target!r}. {suggest(target, cells)}")
    raise InputError(
        f"{path}: name the column to predict with --target. It has {listing(cells, 30)}"
    )


def join_keys(
    table: pd.DataFrame, preferred: list[str], path: Path, other: pd.DataFrame
) -> list[str]:
    """The shared columns that are `preferred`, with as few others as tell the file's rows apart."""
    own = {label_key(name): name for name in other}
    shared = {name: own[label_key(name)] for name in table if label_key(name) in own}
    if not shared:
        raise InputError(
            f"{path} shares no column with the data, so it cannot be joined. Give its key the name "
            f"that it has there, among {listing(table, 30)}"
        )
    keys = [name for name in preferred if name in shared]
    rest = [name for name in shared if name not in keys and not setting_of(name)]
    cells = other[list(shared.values())].apply(as_text).set_axis(list(shared), axis="columns")
    for size in range(not keys, MOST_KEYS):
        for more in combinations(rest, size):
            if not cells[[*keys, *more]].dropna().duplicated().any():
                return [*keys, *more]
    # The join will then name the rows that repeat.
    return keys or rest
