"""The cells of the columns that a study uses, from its own file or from a new one."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks
from treetrial.data.formats.cells import as_text
from treetrial.data.formats.labels import label_key
from treetrial.data.readers.grid import Grid, read_grids
from treetrial.data.readers.totals import Levels
from treetrial.errors import listing, suggest


def read_study_cells(path: Path, study: TableSettings, checks: Checks) -> Grid:
    """The columns that the study uses, spelt as the study spells them."""
    lists = "features", "categories", "keep", "segments", "entities"
    named = study.roles + [(key, name) for key in lists for name in getattr(study, key) or []]
    wanted = [name for key, name in named if key != "ignore"]
    keys: Levels = dict.fromkeys(map(label_key, study.series), ())
    [grid] = read_grids(path, wanted, keys, study.encoding, checks)
    for key, name in named + study.spelt_columns:
        if label_key(name) not in map(label_key, grid.cells) and not _was_hidden(key, name, checks):
            advice = suggest(name, grid.cells)
            raise checks.error(f"no column {name!r}, which {key!r} names. {advice}")
    cells = _without_missing_words(_used_columns(grid.cells, named, study, checks), study)
    if study.unknown and cells[study.target].notna().all():
        words = listing(map(repr, study.unknown))
        checks.note("unknown", study.target, f"No row holds {words}, which 'unknown' names")
    return Grid(cells, grid.separator)


def read_new_cells(
    path: Path,
    needed: list[str],
    optional: list[str],
    levels: Levels,
    study: TableSettings,
    checks: Checks,
) -> Iterator[Grid]:
    """These columns of a new file, in pieces. Rows that depend on each other come whole."""
    wanted = needed + optional
    for grid in read_grids(path, wanted, levels, study.encoding, checks, study.uses_history):
        in_file = {label_key(name): name for name in grid.cells}
        if absent := [repr(name) for name in needed if label_key(name) not in in_file]:
            raise checks.error(f"the model needs columns that are missing: {listing(absent, 30)}")
        present = [name for name in wanted if label_key(name) in in_file]
        found = {name: grid.cells[in_file[label_key(name)]] for name in present}
        yield Grid(_without_missing_words(pd.DataFrame(found), study), grid.separator)


def _was_hidden(key: str, name: str, checks: Checks) -> bool:
    hidden = (note["column"] for note in checks.notes if note["check"] == "hidden_column")
    return key == "ignore" and label_key(name) in map(label_key, hidden)


def _used_columns(
    cells: pd.DataFrame, named: list[tuple[str, str]], study: TableSettings, checks: Checks
) -> pd.DataFrame:
    spelling: dict[str, str] = {}
    for _, name in named:
        if spelling.setdefault(label_key(name), name) != name:
            raise checks.error(f"the study spells the column {name!r} in two ways; use one")
    cells = cells.rename(columns=lambda name: spelling.get(label_key(name), name))
    unused = set(study.ignore) - {*study.segments, *study.entities, study.split.group}
    listed = cells if study.features is None else spelling.values()
    return cells[[name for name in cells if name in listed and name not in unused]]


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
