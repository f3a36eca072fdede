"""The log of events that is saved with a model, and newer events joined to it."""

import pandas as pd

from treetrial.config.study import FeatureSettings
from treetrial.data.formats.labels import on_shared_levels
from treetrial.data.maturity import is_final
from treetrial.features.events.plan import EventPlan


def event_log(
    table: pd.DataFrame, plan: EventPlan, study: FeatureSettings, as_of: str | None
) -> pd.DataFrame:
    """Every row, labelled or not. A label that was not final when the file was written is dropped."""
    log = table[plan.columns(study)]
    if study.label_delay and study.target in table:
        log[study.target] = table[study.target].where(is_final(table[study.time], study, as_of))
    return log


def joined(log: pd.DataFrame, newer: pd.DataFrame, study: FeatureSettings) -> pd.DataFrame:
    """The log's other events, and then all of `newer`.

    An event with the same time and entities is the same event. It keeps its label if it brings none.
    """
    log, newer = on_shared_levels(log, newer.filter(log.columns))
    both = pd.concat([log, newer], ignore_index=True).astype(log.dtypes.to_dict())
    shared = both[both[study.time].isin(newer[study.time])]
    keys = [shared[name] for name in (study.time, *study.entities)]
    # Several events may share all of these, and are then matched in order.
    place = shared.groupby([*keys, shared.index < len(log)], dropna=False).cumcount()
    event = shared.groupby([*keys, place], dropna=False).ngroup()
    if study.target in both:
        both.loc[shared.index, study.target] = shared[study.target].groupby(event).transform("last")
    return both.drop(shared.index[event.duplicated(keep="last")])
