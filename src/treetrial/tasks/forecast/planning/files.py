"""Reading NEW and the plan. A column or a row that has no effect must not go unnoticed."""

import re
from pathlib import Path

import pandas as pd

from treetrial.config.study import OVERRIDE
from treetrial.data.checks import Checks
from treetrial.data.formats.labels import label_key
from treetrial.data.joins import matches, with_unique_keys
from treetrial.errors import InputError, listing
from treetrial.tasks.forecast.history import on_periods
from treetrial.tasks.forecast.planning.sources import Source
from treetrial.tasks.forecast.planning.stored import Stored
from treetrial.tasks.forecast.planning.template import templates

OUR_OWN = re.compile(r"(model_|plan_)?prediction|quantile_[\d.]+|fallback|reason_\d+(_effect)?")


def plan_files(stored: Stored) -> list[Path]:
    asked, found = stored.asked, templates(stored.asked, stored.times[0])
    for path in asked.outputs:
        if path.resolve() in map(Path.resolve, found):
            raise InputError(f"{path} is a template that this command reads; choose another name")
    named = [asked.plan] if asked.plan else []
    return named + [path for path in found if path.resolve() not in map(Path.resolve, named)]


def read_rows(path: Path, optional: list[str], stored: Stored, checks: Checks) -> pd.DataFrame:
    study = stored.study
    names = [*stored.keys, *stored.known, *stored.attributes, *stored.settings, *optional]
    [table] = stored.pipeline.read_alone(path, [], names, study, checks)
    expected = set(map(label_key, [study.target, *study.ignore, *study.planning_columns]))
    checks.unread = [
        name
        for name in checks.unread
        if label_key(name) not in expected and not OUR_OWN.fullmatch(name)
    ]
    if checks.unread:
        message = f"{path} has columns that the forecast does not take, and they changed nothing"
        stored.checks.note("unused_columns", "", f"{message}: {listing(map(repr, checks.unread))}")
    return table


def times_of(table: pd.DataFrame, stored: Stored, checks: Checks) -> pd.Series:
    if absent := [repr(name) for name in stored.study.series if name not in table]:
        raise checks.error(f"the model needs columns that are missing: {listing(absent)}")
    return on_periods(table, stored.history, stored.pipeline, stored.study, checks)


def read_source(path: Path, stored: Stored) -> Source:
    """Such a file has no row to fall back, so a bad cell in it is an error."""
    table, time = read_rows(path, [], stored, checks := Checks(str(path))), stored.study.time
    by = [name for name in stored.keys if name in table]
    _require_clear(table, by, stored, checks)
    for name in by:
        checks.refuse(table[name][table[name].isna()], "names no series")
    if time in table:
        table[time] = on_periods(table, stored.history, stored.pipeline, stored.study, checks)
        stored.panel.frequency.periods(table[time], checks)
    if 0 < len(keys := [name for name in by if name != time]) < len(stored.study.series):
        known = matches(table, stored.latest.drop_duplicates(keys), keys, stored.pipeline.formats)
        advice = (
            f"Correct it; or, for a new item, give its {listing(map(repr, stored.study.series))}"
        )
        checks.ask(table[keys[-1]][known < 0], f"has no history. {advice}")
    advice = "Keep one of them" + f", or give each its {time!r}" * (time not in table)
    return Source(with_unique_keys(table, by, stored.pipeline.formats, checks, advice), by, checks)


def _require_clear(table: pd.DataFrame, by: list[str], stored: Stored, checks: Checks) -> None:
    """A value holds for all the rows with its keys, so a misnamed key would spread it."""
    absent = listing(repr(name) for name in stored.keys if name not in by)
    unread, given = listing(map(repr, checks.unread)), table.columns.difference(by)
    gives = given.isin(stored.known + stored.attributes + stored.settings).any()
    if unread and not gives:
        wanted = listing(map(repr, stored.known + stored.settings), 30)
        raise checks.error(f"the forecast takes none of its columns {unread}. It can take {wanted}")
    if absent and unread and given.isin([*stored.known, OVERRIDE]).any():
        raise checks.error(
            f"it has {unread}, and no column {absent}. Rename a column that means that. Otherwise "
            "remove it, and each value will hold for all the rows with its keys"
        )
    if OVERRIDE in given and not {*stored.study.series} <= {*by}:
        raise checks.error(f"an override is for one series, so the file needs {absent} too")
