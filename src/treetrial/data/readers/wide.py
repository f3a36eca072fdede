"""A sheet with a row for each series and a column for each period, as a row for each value."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from treetrial.config.study import TableSettings
from treetrial.data.checks import CELLS_IN_A_ROW, Checks
from treetrial.data.formats.calendar import LAYOUTS, Label
from treetrial.data.formats.cells import as_text, is_no_value
from treetrial.data.formats.dates import NUMBER
from treetrial.data.formats.labels import label_key
from treetrial.data.formats.timestamps import split_timestamps
from treetrial.data.readers.totals import WORDS
from treetrial.errors import listing

FEWEST_PERIODS = 4
SUMMARY = re.compile(rf"\b(?:grand|sub)?(?:{WORDS}|totals|summe|mean|avg|ytd)\b", re.IGNORECASE)
WORD_IN_FRONT = r"^([^\W\d_]+)[ _:-]*(.*)$"  # as in "Sales Jan 2025", "Week 7" or "d_1"


def period_headers(names: list[str], fewest: int = FEWEST_PERIODS) -> dict[str, str]:
    """The period of each column, for the commonest kind of header that names one.

    Columns of another kind, such as years among months, add the others up.
    """
    text = pd.Series(names, dtype="str")
    parts = text.str.extract(WORD_IN_FRONT).fillna("")
    found = {}
    rests = zip(parts[0], parts[1], _units(parts[1]), strict=True)
    for name, unit, (word, rest, unit_of_rest) in zip(names, _units(text), rests, strict=True):
        if unit or (unit_of_rest and not SUMMARY.search(word)):
            found[name] = (("", unit), name) if unit else ((word.casefold(), unit_of_rest), rest)
    kinds = Counter(kind for kind, _ in found.values()).most_common(1)
    if not kinds or kinds[0][1] < fewest:
        return {}
    return {name: period for name, (kind, period) in found.items() if kind == kinds[0][0]}


def _units(names: pd.Series) -> list[str]:
    """What each name counts, or nothing if it is no period. Days, weeks and months are one kind."""
    units = []
    for name, day in zip(names, split_timestamps(names)["day"].fillna(""), strict=True):
        layout = "d" if (label := Label.of(day)).needs_order else LAYOUTS.get(label.shape, "")
        if re.fullmatch(NUMBER, name):
            units.append("date as a number" if len(name) > 4 else "number")
        else:
            units.append("date" if set(layout) & set("dwm") else layout.strip("Yy") or layout)
    return units


def melted(
    cells: pd.DataFrame, study: TableSettings, named: list[str], fewest: int, checks: Checks
) -> pd.DataFrame:
    """`named` are the columns that the study names. A blank cell gives no row."""
    own = set(map(label_key, named))
    periods = period_headers([name for name in cells if label_key(name) not in own], fewest)
    if not periods:
        raise checks.error(
            f"'wide' needs {fewest} or more columns whose headers are periods with their year, such as "
            f"Jan 2025, 2025Q1 or 2025-01-06. The columns are {listing(map(repr, cells), 8)}"
        )
    attributes = _attributes(cells, periods, own, study, checks)
    values = pd.concat([cells[name] for name in periods], ignore_index=True)
    column, row = np.divmod(np.arange(len(values)), len(cells))
    at = np.flatnonzero(values.notna() & ~is_no_value(values))
    at = at[np.lexsort((column[at], row[at]))]
    long = cells[attributes].iloc[row[at]]
    long[study.time] = pd.array(list(periods.values()), "str").take(column[at])
    long[study.target] = values.array.take(at)
    empty = cells.iloc[:, 0].drop(long.index.unique())
    checks.set_aside("no_target", empty, "having no value in any period")
    if long.empty:
        raise checks.error("the columns of the periods are all empty")
    checks.rows += len(long) + len(empty) - len(cells)
    span = f"{len(periods):,} periods, from {next(iter(periods))} to {[*periods][-1]}"
    checks.note("wide", "", f"{len(cells):,} rows and {span}, gave {len(long):,} values")
    checks.periods, checks.melted = list(periods), [str(study.time), study.target]
    return long.set_axis(long.index * CELLS_IN_A_ROW + column[at])


def _attributes(
    cells: pd.DataFrame,
    periods: dict[str, str],
    own: set[str],
    study: TableSettings,
    checks: Checks,
) -> list[str]:
    """The other columns. Numbers after the periods are mostly worked out from them, and would leak."""
    places = np.flatnonzero(cells.columns.isin(list(periods)))
    units, kept = _units(pd.Series(cells.columns, dtype="str")), []
    for at, name in enumerate(cells):
        if name in periods:
            continue
        if label_key(name) in (label_key(study.target), label_key(str(study.time))):
            raise checks.error(
                f"the sheet has a column {name!r} already. With 'wide', 'target' and 'time' are new "
                "names for the sheet's values and for its periods"
            )
        numbers = as_text(cells[name]).dropna().str.fullmatch(r"[\W\d]+").mean() > 0.5
        if label_key(name) in own:
            kept.append(name)
        elif units[at] or SUMMARY.search(name) or (numbers and at > places[-1]):
            checks.note("summary_column", name, "Left out, since it may sum the periods up")
        elif numbers and at > places[0]:
            raise checks.error(
                f"column {name!r} stands among the periods, but its header is not written as theirs "
                "are. Correct it, or list it under 'ignore'"
            )
        else:
            kept.append(name)
    return kept
