"""The cells of the columns that a study uses, from its own file or from a new one."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks
from treetrial.data.formats.cells import as_text
from treetrial.data.formats.labels import label_key
from treetrial.data.readers.grid import Grid, read_grids
from treetrial.data.readers.header import count_named
from treetrial.data.readers.totals import Levels
from treetrial.data.readers.wide import FEWEST_PERIODS, melted
from treetrial.errors import listing, suggest

NEEDED_IF_IGNORED = "segments", "entities", "split.group", "join", "totals"


def read_study_cells(path: Path, study: TableSettings, checks: Checks) -> Grid:
    """The table's columns, spelt as the study spells them."""
    wanted = [name for key, name in named_columns(study) if key != "ignore"]
    if study.wide:
        wanted = [name for name in wanted if name not in (study.target, study.time)]
    keys: Levels = dict.fromkeys(map(label_key, study.series), ())
    [grid] = read_grids(path, wanted, keys, study.encoding, checks)
    return _respelt(
        _long(grid, FEWEST_PERIODS, study, checks) if study.wide else grid, study, checks
    )


def _long(grid: Grid, fewest: int, study: TableSettings, checks: Checks) -> Grid:
    named = [name for _, name in named_columns(study)] + study.planning_columns
    return Grid(melted(grid.cells, study, named, fewest, checks), grid.separator)


def read_lookup_cells(
    path: Path, keys: list[str], taken: list[str], study: TableSettings, checks: Checks
) -> tuple[Grid, dict[str, str]]:
    """Its cells, and the file's name for each column. A name that is taken gets the file's too."""
    [grid] = read_grids(path, keys, {}, study.encoding, checks)
    require_columns([("join", name) for name in keys], list(grid.cells), checks)
    clashes = set(map(label_key, taken)) - set(map(label_key, keys))
    file = path.name.partition(".")[0]
    cells = grid.cells.rename(columns=lambda n: f"{n} ({file})" if label_key(n) in clashes else n)
    renamed = _respelt(Grid(cells, grid.separator), study, checks)
    return renamed, dict(zip(renamed.cells, grid.cells, strict=True))


def named_columns(study: TableSettings) -> list[tuple[str, str]]:
    """(key, column) for each column that the study names."""
    lists = "features", "categories", "keep", "segments", "entities", "text", "monotone", "totals"
    named = [(key, name) for key in lists for name in getattr(study, key) or []]
    return study.roles + named + [("join", name) for each in study.join for name in each.by]


def require_columns(named: list[tuple[str, str]], present: list[str], checks: Checks) -> None:
    for key, name in named:
        if label_key(name) not in map(label_key, present) and not _was_hidden(key, name, checks):
            raise checks.error(f"no column {name!r}, which {key!r} names. {suggest(name, present)}")


def used_cells(grid: Grid, study: TableSettings, checks: Checks) -> Grid:
    """Only the columns that the study uses."""
    named = named_columns(study)
    needed = {name for key, name in named if key in NEEDED_IF_IGNORED} | {*study.planning_columns}
    listed = grid.cells if study.features is None else {name for _, name in named} | needed
    used = [n for n in grid.cells if n in listed and (n not in study.ignore or n in needed)]
    cells = _without_missing_words(grid.cells[used], study)
    if study.unknown and study.target in cells and cells[study.target].notna().all():
        words = listing(map(repr, study.unknown))
        checks.note("unknown", study.target, f"No row holds {words}, which 'unknown' names")
    return Grid(cells, grid.separator)


def read_new_cells(
    path: Path,
    needed: list[str],
    optional: list[str],
    levels: Levels,
    whole: bool,
    study: TableSettings,
    checks: Checks,
) -> Iterator[Grid]:
    """These columns of a new file, whole or in pieces."""
    wanted = needed + optional
    keys = set(map(label_key, wanted))
    for grid in read_grids(path, wanted, levels, study.encoding, checks, whole):
        if study.wide and study.target in needed and not count_named(grid.cells, [study.target]):
            grid = _long(grid, 1, study, checks)
        in_file = {label_key(name): name for name in grid.cells}
        if absent := [repr(name) for name in needed if label_key(name) not in in_file]:
            raise checks.error(f"the model needs columns that are missing: {listing(absent, 30)}")
        checks.unread = [name for key, name in in_file.items() if key not in keys]
        present = [name for name in wanted if label_key(name) in in_file]
        found = {name: grid.cells[in_file[label_key(name)]] for name in present}
        yield Grid(_without_missing_words(pd.DataFrame(found), study), grid.separator)


def _was_hidden(key: str, name: str, checks: Checks) -> bool:
    hidden = (note["column"] for note in checks.notes if note["check"] == "hidden_column")
    return key == "ignore" and label_key(name) in map(label_key, hidden)


def _respelt(grid: Grid, study: TableSettings, checks: Checks) -> Grid:
    spelling: dict[str, str] = {}
    for _, name in named_columns(study):
        if spelling.setdefault(label_key(name), name) != name:
            raise checks.error(f"the study spells the column {name!r} in two ways; use one")
    spelling = {label_key(name): name for name in study.planning_columns} | spelling
    cells = grid.cells.rename(columns=lambda name: spelling.get(label_key(name), name))
    return Grid(cells, grid.separator)


def _without_missing_words(cells: pd.DataFrame, study: TableSettings) -> pd.DataFrame:
    cells = cells.copy(deep=False)
    for name, column in cells.items():
        if words := set(map(label_key, study.missing + study.unknown * (name == study.target))):
            text = as_text(column)
            # Only a cell that starts as some word does can be that word, which spares folding the rest.
            alike = text[text.str[:1].str.casefold().isin([word[:1] for word in words])].unique()
            missing = [each for each in alike if label_key(each) in words]
            cells[name] = column.mask(text.isin(missing))
    return cells
