"""`treetrial init`: a commented study, from a look at the file."""

import json
import os
import re
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from treetrial.config.study import FeatureSettings, FileSettings, TableSettings
from treetrial.data.checks import Checks
from treetrial.data.formats.cells import NO_VALUE
from treetrial.data.formats.date_numbers import LAYOUTS, find_layout
from treetrial.data.formats.labels import label_key
from treetrial.data.identifiers import is_identifier, named_like_an_id
from treetrial.errors import InputError
from treetrial.evaluation.leaks import find_leaks
from treetrial.features.derived.text import text_columns
from treetrial.features.pipeline import FeaturePipeline
from treetrial.formatting import printable
from treetrial.tasks.registry import task_for

MOST_NUMBERED_CLASSES = 10
AMOUNT = r"\W*\d[\d.,' ]*(?:e[+-]?\d+)?\W*\w{0,8}"
TIME_NAME = re.compile(r"time|timestamp|date|day|period|week|year|fy|fiscal.year", re.IGNORECASE)
CALENDAR_NAME = re.compile(r"date|day|week|month|quarter|period|year|yyyy", re.IGNORECASE)
MEANINGS = {
    "task": "or classification, regression, forecast",
    "data": "relative to this file",
    "positive": "the class that raises an alert",
    "id": "carried to the predictions, never a feature",
    "time": "every split runs forward in time; delete this to split at random",
    "series": "the columns that tell series apart",
    "horizon": "periods ahead",
    "categories": "numbers that look like codes",
}


def draft_study(
    data: Path, target: str, output: Path, task: str | None, spelling: FileSettings
) -> tuple[str, list[str]]:
    """The study's text, and any alarms."""
    given: dict[str, Any] = spelling.model_dump(exclude_defaults=True) | {"target": target}

    def read(task: str) -> pd.DataFrame:
        study = TableSettings.model_validate(given | {"task": task})
        return FeaturePipeline.fit_formats(data, study, Checks(str(data)))[1]

    table, checks = read("classification"), Checks(str(data))
    if task != "classification" and (task or _is_quantity(table[target])):
        table = read("regression")
    keys = _guess_roles(table, target, task)
    study = FeatureSettings(**given | keys)
    chosen = task_for(study.task)
    dataset = chosen.build(*chosen.read(data, study, checks), study, checks)
    alarms = find_leaks(dataset, study.seed, *chosen.leak_scope(dataset, study))
    leaks = [note for note in checks.notes + alarms if note["check"].startswith("leak_")]
    if dataset.classes and len(dataset.classes.names) == 2:
        keys["positive"] = dataset.classes.names[1]
    relative = os.path.relpath(data.resolve(), output.parent.resolve())
    size = f"{len(table):,} rows, {table.shape[1]} columns"
    lines = [f"# Drafted from {printable(data.name)}: {size}. Check each guess."]
    settings = {"task": keys["task"], "data": relative, "target": target} | keys | given
    for key, value in settings.items():
        lines.append(f"{key}: {_yaml(value)}" + (f"  # {MEANINGS[key]}" if key in MEANINGS else ""))
    lines += _suggestions(table, study, leaks)
    return "\n".join(lines) + "\n", [printable(note["message"]) for note in leaks]


def _is_quantity(labels: pd.Series) -> bool:
    levels = pd.Series(labels.cat.categories)
    levels = levels[~levels.str.fullmatch(NO_VALUE, case=False)]
    if len(levels) <= 2 or levels.str.fullmatch(AMOUNT).mean() < 0.5:
        return False
    many = len(levels) > MOST_NUMBERED_CLASSES
    return many or not levels.map(label_key).str.fullmatch(r"\d").all()


def _guess_roles(table: pd.DataFrame, target: str, task: str | None) -> dict[str, Any]:
    quantity, others = table[target].dtype != "category", table.drop(columns=target)
    complete = others.dropna(axis="columns")
    spread = [name for name in complete.select_dtypes("datetime") if _is_spread(table[name])]
    dates = sorted(spread, key=lambda name: -table[name].nunique())
    counted = [
        n
        for n in complete.select_dtypes(float)
        if (TIME_NAME.fullmatch(n) and table[n].nunique() > 31) or _is_calendar(table[n])
    ]
    times = (name for name in dates + counted if not re.search("birth|dob", name, re.I))
    time = next(times, None)
    texts = text_columns(others)
    ids = [name for name in others if name not in (time, *texts) and is_identifier(table[name])]
    ids.sort(key=lambda name: not named_like_an_id(name))
    codes = [
        n
        for n in others.select_dtypes(float)
        if named_like_an_id(n) and n not in [*ids, time] and not (table[n] % 1).any()
    ]
    categories = [name for name in complete.select_dtypes("category") if name not in ids]
    labels = [name for name in complete if name in codes or name in categories]
    series = _series_keys(table, time, labels) if time and quantity else None
    if task == "forecast" and series is None:
        raise InputError(
            "a forecast needs a column of times, with one row for each series and time"
        )
    task = task or ("forecast" if series else "regression" if quantity else "classification")
    keys = {"task": task, "id": next(iter(ids), None), "time": time}
    if task == "forecast":
        keys |= {"series": series, "horizon": 1}
    keys["categories"] = [name for name in codes if name not in (keys.get("series") or [])]
    return {key: value for key, value in keys.items() if value}


def _is_spread(times: pd.Series) -> bool:
    """A few snapshots, or a date that most rows share, could not be split forward."""
    return times.value_counts(normalize=True).max() <= 0.15


def _is_calendar(column: pd.Series) -> bool:
    """Years, or dates and weeks written as numbers, under a name that says so."""
    if not CALENDAR_NAME.search(str(column.name)) or not _is_spread(column):
        return False
    layout = find_layout(column, list(LAYOUTS), "day_first", Checks(""))
    # A car's year is seldom the time of its sale, so a year alone must be all of the name.
    return bool(layout) and (layout != "yyyy" or bool(TIME_NAME.fullmatch(str(column.name))))


def _series_keys(table: pd.DataFrame, time: str, labels: list[str]) -> list[str] | None:
    """The fewest columns that leave one row for each time, and fill most of the panel."""
    candidates = sorted(labels, key=lambda name: -table[name].nunique())[:6]
    for keys in (list(each) for size in range(4) for each in combinations(candidates, size)):
        if not table.duplicated([*keys, time]).any():
            series = len(table[keys].drop_duplicates()) if keys else 1
            return keys if len(table) > series * table[time].nunique() / 2 else None
    return None


def _suggestions(
    table: pd.DataFrame, study: FeatureSettings, leaks: list[dict[str, str]]
) -> list[str]:
    taken = {name for _, name in study.roles}
    free = [name for name in table if name not in taken]
    lines = [""]
    if labels := [name for name in free if table[name].dtype == "category"]:
        lines.append(f"# Read as categories: {_yaml(labels)}")
    if study.task == "forecast":
        lines += [
            "# Other columns are used only as history. List those known in advance, such as prices:",
            "# known: []",
            f"#   from {_yaml(free)}",
            "# absent: zero  # if a period with no row had no sales",
            "# holidays: GB-ENG  # a country, or a region such as AU-VIC",
            "# orders: {service: 0.95, lead_time: 0, review: 1}  # adds order quantities",
        ]
    elif study.task == "regression" and study.time:
        lines.append(
            "# To predict the target from its own past, use 'task: forecast' with 'horizon: 1'."
        )
    elif study.task == "classification":
        lines.append(
            "# capacity: 0.1  # the share of rows that can be reviewed; sets the alert threshold"
        )
    if study.task != "forecast" and study.time:
        lines.append(
            "# label_delay: 7  # days until a label is final; adds each card's or shop's past rate"
        )
    if study.task != "forecast":
        lines.append(
            "# split: {group: COLUMN}  # keep each customer, say, on one side of the split"
        )
    if leaks:
        lines += ["", "# Likely leaks:", *(f"# - {printable(note['message'])}." for note in leaks)]
    suspects = _yaml([note["column"] for note in leaks if note["column"]])
    lines.append(f"# ignore: {suspects}  # columns that are not known when a prediction is made")
    return lines


def _yaml(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    plain = re.fullmatch(r"[\w.][\w./-]*", text := str(value)) and text != "null"
    return text if plain else json.dumps(text, ensure_ascii=not text.isprintable())
