"""From the files to a study's keys."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from treetrial.config.study import FeatureSettings, FileSettings, TableSettings
from treetrial.data.checks import Checks
from treetrial.data.panels.grid import number_series
from treetrial.data.readers.header import count_named
from treetrial.data.readers.wide import period_headers
from treetrial.errors import InputError
from treetrial.evaluation.leaks import find_leaks
from treetrial.features.pipeline import FeaturePipeline
from treetrial.formatting import printable
from treetrial.tasks.drafting.draft import Draft, as_yaml
from treetrial.tasks.drafting.files import find_data, first_rows, join_keys
from treetrial.tasks.drafting.names import QUANTITY, says, setting_of
from treetrial.tasks.drafting.panels import (
    draft_gaps,
    draft_period,
    is_regular,
    log_keys,
    series_keys,
    wide_keys,
)
from treetrial.tasks.drafting.plans import draft_plan
from treetrial.tasks.drafting.roles import find_codes, find_ids, find_time, is_quantity
from treetrial.tasks.registry import task_for

ENOUGH_ROWS = 100_000
TASKS = "or classification, regression, forecast"
FORWARD = "every split runs forward in time; delete this to split at random"
SERIES = "the columns that tell series apart"


def draft_study(
    paths: list[Path],
    target: str | None,
    output: Path,
    task: str | None,
    spelling: FileSettings,
    ignore: list[str],
) -> tuple[str, list[str]]:
    """The study's text, and any alarms."""
    files = {path: first_rows(path, target, spelling) for path in paths}
    data, wide = find_data(files, target, task in (None, "forecast"))
    draft = Draft(spelling.model_dump(exclude_defaults=True))
    draft.guess("ignore", ignore)
    cells = files.pop(data)
    if wide:
        table = _draft_wide(data, cells, target, draft)
    else:
        table = _draft_long(data, str(target), task, draft)
    size = f"{len(table):,} rows, {table.shape[1]} columns"
    _draft_joins(data, table, files, draft)
    checks, chosen = Checks(str(data)), task_for(draft.keys["task"])
    if _settings(draft).needs_time:
        draft_plan(*chosen.read(data, _settings(draft), Checks(str(data))), _settings(draft), draft)
        draft.keys.pop("keep", None)
    study = _settings(draft)
    typed, pipeline = chosen.read(data, study, checks)
    dataset = chosen.build(_some_series(typed, study), pipeline, study, checks)
    alarms = find_leaks(dataset, study.seed, *chosen.leak_scope(dataset, study))
    leaks = [note for note in checks.notes + alarms if note["check"].startswith("leak_")]
    if dataset.classes and len(dataset.classes.names) == 2:
        draft.guess("positive", dataset.classes.names[1], "the class that raises an alert")
    if left_out := [note["column"] for note in checks.notes if note["check"] == "summary_column"]:
        draft.remarks.insert(0, f"Left out, since they may sum the periods up: {as_yaml(left_out)}")
    _suggest(table, study, leaks, draft)

    def relative(path: Path | str) -> str:
        return os.path.relpath(Path(path).resolve(), output.parent.resolve())

    draft.guess("data", relative(data), "relative to this file")
    for join in draft.keys.get("join", ()):
        join["data"] = relative(join["data"])
    text = draft.text(f"Drafted from {data.name}: {size}. Check each guess.")
    return text, [printable(note["message"]) for note in leaks]


def _some_series(table: pd.DataFrame, study: FeatureSettings) -> pd.DataFrame:
    """They show a leak as well as all would."""
    series = number_series(table, study.series, Checks(""))[0]
    return table[series % -(-len(table) // ENOUGH_ROWS) == 0]


def _settings(draft: Draft) -> FeatureSettings:
    return FeatureSettings.model_validate(draft.keys)


def _read(data: Path, keys: dict[str, Any]) -> pd.DataFrame:
    study = TableSettings.model_validate(keys)
    return FeaturePipeline.fit_formats(data, study, Checks(str(data)))[1]


def _draft_wide(data: Path, cells: pd.DataFrame, target: str | None, draft: Draft) -> pd.DataFrame:
    periods = period_headers(list(cells))
    attributes = cells.drop(columns=list(periods))
    before = cells.columns[: cells.columns.get_loc(next(iter(periods)))]
    draft.guess("task", "forecast")
    names = list(periods)
    draft.guess("wide", True, f"a column for each period, from {names[0]} to {names[-1]}")
    draft.guess("target", target or "value", "a name for the sheet's numbers")
    draft.guess("time", "period", "and one for its periods")
    draft.guess(
        "series", wide_keys(cells[before][cells[names].notna().any(axis="columns")]), SERIES
    )
    # After the periods, only the columns that a study names are read.
    draft.guess("keep", [name for name in attributes if setting_of(name)])
    table = _read(data, draft.keys)
    if series := draft.keys.get("series"):
        draft_gaps(table, draft.keys["target"], "period", series, draft)
    return table


def _draft_long(data: Path, target: str, task: str | None, draft: Draft) -> pd.DataFrame:
    draft.guess("target", target)
    table = _read(data, draft.keys | {"task": "classification"})
    if quantity := task != "classification" and bool(task or is_quantity(table[target])):
        table = _read(data, draft.keys | {"task": "regression"})
    time = find_time(table.drop(columns=target))
    others = table.drop(columns=[target, *filter(None, [time])])
    ids, series = find_ids(others), None
    if time and quantity and task != "regression":
        series = _draft_panel(table.drop(columns=ids), target, time, task == "forecast", draft)
    if task == "forecast" and series is None:
        raise InputError(
            "a forecast needs a column of dates, or of numbers with one row for each series"
        )
    task = task or (
        "forecast" if series is not None else "regression" if quantity else "classification"
    )
    draft.guess("task", task, TASKS)
    if "period" not in draft.keys:
        draft.guess("id", next(iter(ids), None), "carried to the predictions, never a feature")
    draft.guess("time", time, FORWARD * (series is None))
    draft.guess("series", series, SERIES)
    codes = [name for name in find_codes(others) if name not in ids + (series or [])]
    draft.guess("categories", codes, "numbers that look like codes")
    return table


def _draft_panel(
    table: pd.DataFrame, target: str, time: str, asked_for: bool, draft: Draft
) -> list[str] | None:
    """The series' keys, if the table is one to forecast."""
    series = series_keys(table.drop(columns=target), time) if is_regular(table[time]) else None
    if series:
        draft_gaps(table, target, time, series, draft)
    # A single series with other columns may as well be a table to predict each row of.
    if series or (
        series is not None and (asked_for or table.shape[1] == 2 or says(target, QUANTITY))
    ):
        return series
    if table[time].dtype.kind != "M" or (series := log_keys(table, target, asked_for)) is None:
        return None
    draft_period(table, time, series, draft)
    return series


def _draft_joins(
    data: Path, table: pd.DataFrame, files: dict[Path, pd.DataFrame], draft: Draft
) -> None:
    """A file may be joined by a column that an earlier one brings."""
    preferred = [*draft.keys.get("series", ()), *filter(None, [draft.keys.get("time")])]
    names, joins = table.drop(columns=draft.keys["target"])[:0], []
    for path, cells in files.items():
        by = join_keys(names, preferred, path, cells)
        added = [name for name in cells if not count_named(names, [name])]
        if count_named(cells, [draft.keys["target"]]):
            raise InputError(
                f"{data} and {path} both have {draft.keys['target']!r}. Put their rows in one file"
            )
        if (
            "series" in draft.keys
            and by == preferred
            and not {*added} - {*find_ids(cells.astype("category"))}
        ):
            draft.remarks.append(
                f"{path.name} adds no column. If it holds future rows, give it to predict."
            )
        else:
            joins.append({"data": str(path), "by": by})
            names = names.reindex(columns=[*names, *added])
    draft.guess("join", joins, "each row takes the columns of the row with its key")


def _suggest(
    table: pd.DataFrame, study: FeatureSettings, leaks: list[dict[str, str]], draft: Draft
) -> None:
    taken, lines = {name for _, name in study.roles}, draft.remarks
    if not study.needs_time:
        if labels := [name for name in table.select_dtypes("category") if name not in taken]:
            lines.append(f"Read as categories: {as_yaml(labels)}")
        if study.has_classes:
            lines.append(
                "capacity: 0.1  # the share of rows that can be reviewed; sets the alert threshold"
            )
        elif study.time:
            lines.append(
                "To predict the target from its own past, use 'task: forecast' with 'horizon: 1'."
            )
        if study.time:
            lines.append(
                "label_delay: 7  # days until a label is final; adds each card's or shop's past rate"
            )
        lines.append("split: {group: COLUMN}  # keep each customer, say, on one side of the split")
    if leaks:
        lines += ["Likely leaks:", *(f"- {note['message']}." for note in leaks)]
    suspects = study.ignore + [note["column"] for note in leaks if note["column"]]
    if suspects != study.ignore or not suspects:
        lines.append(
            f"ignore: {as_yaml(suspects)}  # columns that are not known when a prediction is made"
        )
