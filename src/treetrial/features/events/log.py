"""The log of events that is saved with a model, and newer events joined to it."""

import numpy as np
import pandas as pd

from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.formats.labels import on_shared_levels
from treetrial.data.maturity import is_final, label_times
from treetrial.features.events.plan import EventPlan, as_numbers

GAP_TOLERANCE = 2  # times the longest pause in the training rows


def event_log(table: pd.DataFrame, plan: EventPlan, study: FeatureSettings) -> pd.DataFrame:
    """Every row, labelled or not. A label that was not final when the file was written is dropped."""
    log = table[[*plan.columns(study), *filter(None, [study.id])]]
    if study.label_delay:
        log[study.target] = table[study.target].where(
            is_final(table[study.time], study, Checks(""))
        )
    return log


def joined(
    log: pd.DataFrame, newer: pd.DataFrame, study: FeatureSettings, checks: Checks
) -> pd.DataFrame:
    """The log's other events, then all of `newer`. A repeated event keeps its label if it has none."""
    newer = newer.filter(log.columns)
    if study.target in newer and newer[study.target].dtype == "category":
        labels = newer[study.target]
        unknown = labels.notna() & ~labels.isin(log[study.target].dropna().unique())
        checks.note_rows(
            "history", labels[unknown], "had an unknown class, and count as unlabelled"
        )
        newer[study.target] = labels.mask(unknown)
    log, newer = on_shared_levels(log, newer)
    both = pd.concat([log, newer], ignore_index=True).astype(log.dtypes.to_dict())
    shared = both[both[study.time].isin(newer[study.time])]
    event = _event_numbers(shared, shared.index < len(log), study)
    if study.target in both:
        both.loc[shared.index, study.target] = shared[study.target].groupby(event).transform("last")
    return both.drop(shared.index[event.duplicated(keep="last")])


def _event_numbers(rows: pd.DataFrame, is_old: pd.Series, study: FeatureSettings) -> pd.Series:
    """An event is known by its time and id, or else by all that is kept of it but its label."""
    has_ids = study.id in rows and rows[study.id].notna().all()
    names = (
        [study.time, study.id]
        if has_ids
        else rows.columns.difference([study.target, str(study.id)])
    )
    keys = [rows[name] for name in names]
    # Several events may share all of these, and are then matched in order.
    place = rows.groupby([*keys, is_old], dropna=False).cumcount()
    return rows.groupby([*keys, place], dropna=False).ngroup()


def note_gaps(
    log: pd.DataFrame, times: pd.Series, plan: EventPlan, study: FeatureSettings, checks: Checks
) -> None:
    """Say so if the windows of rows at these times lack events or labels that training's had."""
    wanted = pd.Series(as_numbers(times))
    start = wanted.min() - max(span for each in plan.windows.values() for span in each.values())

    def has_gap(known: pd.Series) -> bool:
        seen = np.unique(as_numbers(known))
        seen = np.append(seen[seen < wanted.max()], wanted.max())
        return bool((np.diff(seen)[seen[1:] > start] > GAP_TOLERANCE * plan.longest_pause).any())

    if has_gap(log[study.time]):
        finding = "The history is behind, or has a gap, so entities look quieter than they are"
        checks.note("history", "", f"{finding}. Give the missing rows with --history")
    elif study.label_delay and has_gap(
        label_times(log[study.time][log[study.target].notna()], study)
    ):
        finding = f"The labels are behind, so recent rates of {study.target} are unknown"
        checks.note("history", "", f"{finding}. Give the newer labels with --history")
