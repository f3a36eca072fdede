"""A table's entity history: for the study's own rows, and for new ones."""

import numpy as np
import pandas as pd

from treetrial.arrays import Ints
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.features.events.log import event_log, joined, note_gaps
from treetrial.features.events.plan import EventPlan
from treetrial.features.transformers import Context, Transformer, make_columns
from treetrial.tasks.deriving import Derived


def history_of(table: pd.DataFrame, context: Context, plan: EventPlan) -> Derived:
    """Every row of the table is an event, whether or not the context has it."""
    log, at = event_log(table, plan, context.study), table.index.get_indexer(context.rows.index)
    in_log, transformers = _in_log(context, log, at, plan)
    columns = make_columns(transformers, in_log, lambda _: True)
    return Derived("entities", plan.columns(context.study), columns)


def after_history(
    context: Context, log: pd.DataFrame, plan: EventPlan, checks: Checks
) -> tuple[Context, tuple[Transformer, ...]]:
    """New rows as the latest part of the saved log, and the transformers that read it."""
    rows, study = context.rows, context.study
    log = joined(log, rows, study, checks)
    note_gaps(log, rows[study.time], plan, study, checks)
    return _in_log(context, log, np.arange(len(log) - len(rows), len(log)), plan)


def _in_log(
    context: Context, log: pd.DataFrame, at: Ints, plan: EventPlan
) -> tuple[Context, tuple[Transformer, ...]]:
    # These import Numba, which a table with no entities does not need.
    from treetrial.features.events import entities
    from treetrial.features.events.context import EventContext

    return EventContext(context.rows, log, at, plan, context.study), entities.TRANSFORMERS


def note_plan(plan: EventPlan, study: FeatureSettings, checks: Checks) -> None:
    for entity, windows in plan.windows.items():
        amounts = ", ".join(plan.amounts) or "none"
        message = f"Its history is used. Windows: {', '.join(windows)}. Amounts: {amounts}"
        checks.note("entity", entity, message)
    if not study.label_delay:
        advice = "State 'label_delay' to add each entity's past rate of the target as a feature"
        checks.note("entities", study.target, advice)
