"""The file that a planner fills in, where nothing says what is planned."""

import glob
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from treetrial.config.study import OVERRIDE
from treetrial.data.joins import matches
from treetrial.errors import listing
from treetrial.features.pipeline import as_given
from treetrial.tasks.decision import NeedsInput, Request
from treetrial.tasks.forecast.planning.sources import Filling, Source
from treetrial.tasks.forecast.planning.stored import Stored
from treetrial.workbooks import is_workbook

SUFFIXES = ".csv", ".xlsx"


def _stem(asked: Request, first: object) -> str:
    """It is named after the first period ahead, so that last week's is never taken for this week's."""
    label = f"{first:%Y-%m-%d_%H%M}" if isinstance(first, pd.Timestamp) else f"{first:.15g}"
    return f"{asked.results.name}_plan_{label.removesuffix('_0000')}"


def templates(asked: Request, first: object) -> list[Path]:
    """Those that have been written, the latest first."""
    patterns = (glob.escape(_stem(asked, first)) + n + s for n in ("", "-[2-9]") for s in SUFFIXES)
    found = [path for each in patterns for path in asked.directory.glob(each)]
    return sorted(found, key=lambda path: (path.stem, path.suffix), reverse=True)


def require_values(
    filling: Filling, plans: list[Source], new: pd.DataFrame | None, stored: Stored
) -> None:
    """`new` is a NEW with times. A row of that with no value falls back, and does not stop the rest."""
    lacking = pd.DataFrame(index=filling.rows.index)
    for name in dict.fromkeys(stored.known + stored.settings):
        gaps = ~filling.has(name)
        if name not in stored.known:
            lacking[name] = name != OVERRIDE and name not in filling.given
        else:
            lacking[name] = gaps if new is None else name not in new and gaps.all()
    for plan in plans:
        _require_filled_in(plan, lacking, filling)
    if lacking.any(axis=None):
        raise _ask_for(lacking.loc[:, lacking.any()], filling, new is not None, stored)
    for plan in plans:
        if any(source is plan and (at >= 0).any() for source, at in filling.matched):
            stored.checks.note("plan", "", f"Planned values come from {plan.checks.file}")
        elif plan.checks.file == str(stored.asked.plan) and not _lists_new_series(plan, stored):
            raise plan.checks.error("it gives no planned value for any row that is forecast")


def _lists_new_series(plan: Source, stored: Stored) -> bool:
    return stored.names_series(plan) and bool(stored.is_new(plan.table).any())


def _require_filled_in(plan: Source, lacking: pd.DataFrame, filling: Filling) -> None:
    at = matches(filling.rows, plan.table, plan.by or [], filling.formats)
    for name in lacking.columns.intersection(plan.table.columns):
        cells = plan.table[name].iloc[np.unique(at[(at >= 0) & lacking[name]])]
        advice = ", or confirm the blanks by naming the file with --plan"
        plan.checks.ask(
            cells, "needs a value. Fill it in" + advice * (name in filling.may_be_blank)
        )


def _ask_for(lacking: pd.DataFrame, filling: Filling, in_new: bool, stored: Stored) -> NeedsInput:
    asked, names, first = stored.asked, list(lacking), stored.times[0]
    by_time = any(name in stored.known for name in names)
    keys = stored.keys if by_time else stored.study.series
    # Where a blank is a value, it would hide the value in another file. So those are written out.
    values = filling.rows.filter(filling.may_be_blank).reindex(columns=names)
    table = as_given(filling.rows, keys).join(values)[lacking.any(axis="columns")]
    taken = {path.stem for path in templates(asked, first)}
    stems = (_stem(asked, first) + f"-{number}" * (number > 1) for number in count(1))
    name = next(stem for stem in stems if stem not in taken) + SUFFIXES[is_workbook(asked.output)]
    columns, path = listing(map(repr, names), 30), asked.directory / name
    problem = f"no file gives the future values of {columns}"
    if in_new:
        problem = f"{asked.new}: the model needs columns that are missing: {columns}"
    other = ". To forecast without a column, remove it from 'known' and run the study again"
    rows = table.drop_duplicates(keys) if keys else table[:1]
    return NeedsInput(problem, other * by_time, path, rows)
