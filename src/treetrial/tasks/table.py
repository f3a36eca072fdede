"""From a typed table to a dataset."""

import numpy as np
import pandas as pd

from treetrial.arrays import Ints
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.identifiers import is_identifier
from treetrial.data.maturity import label_times, mature_rows
from treetrial.data.splits import groups_of, split_rows
from treetrial.features.dataset import Dataset
from treetrial.features.encoding import learn_feature
from treetrial.features.events.log import event_log, joined, note_gaps
from treetrial.features.events.plan import EventPlan
from treetrial.features.metadata import Metadata
from treetrial.features.pipeline import FeaturePipeline
from treetrial.features.transformers import Context, Transformer, free_columns, own_columns

TRANSFORMERS: tuple[Transformer, ...] = (own_columns,)


def usable_parts(
    table: pd.DataFrame, study: FeatureSettings, checks: Checks
) -> tuple[pd.Series, set[str]]:
    """The side of the split of each row that can be used, and the columns that cannot."""
    unwanted, target = identifiers(table, study, checks), table[study.target]
    checks.set_aside("no_target", target[target.isna()], "having no known target")
    usable = target.notna()
    if study.label_delay:
        usable &= mature_rows(table, study, checks)
    parts = split_rows(table[usable], study, checks)
    history = parts[parts == "history"].rename(study.split.column)
    checks.set_aside("history", history, "being marked as history, which only a forecast uses")
    return parts[~parts.isin(["history", "aside"])], unwanted


def build_dataset(
    table: pd.DataFrame,
    labels: pd.DataFrame,
    truth: pd.Series | None,
    pipeline: FeaturePipeline,
    positive: str | None,
    unwanted: set[str],
    study: FeatureSettings,
    checks: Checks,
) -> Dataset:
    """`labels` holds the `split` and `target` of the rows to use. `positive` names a class."""
    training, baselines = labels["split"] == "train", table[[]]
    if truth is not None:
        baselines["oracle"] = truth
    if study.current:
        baselines["current"] = _present_scores(table[study.current], training, checks)
    metadata = Metadata(
        time=table.get(study.time),
        label_time=label_times(table[study.time], study) if study.label_delay else None,
        group=groups_of(table, study.split.group) if study.split.group else None,
        baselines=baselines,
    )
    context, transformers = Context(table.loc[labels.index], study), TRANSFORMERS
    if study.entities:
        columns = [name for name in free_columns(list(table), study) if name not in unwanted]
        plan = EventPlan.fit(context.rows[training], columns, positive, study)
        log, pipeline = event_log(table, plan, study), pipeline.updated(events=plan)
        context, transformers = _in_log(context, log, table.index.get_indexer(labels.index), plan)
        if plan.has_rates:
            # Its rates follow an entity as it changes, where its name would only recall how it was.
            unwanted = unwanted | set(study.entities) - {*study.keep, *(study.features or ())}
        _note_plan(plan, study, checks)
    pipeline, encoded = pipeline.fit_transform(transformers, context, training, unwanted, checks)
    rows = labels.join([encoded, metadata.to_frame().reindex(labels.index)])
    checks.note_balance()
    return Dataset(rows, pipeline, study.task)


def encode_new_rows(
    rows: pd.DataFrame,
    log: pd.DataFrame,
    pipeline: FeaturePipeline,
    study: FeatureSettings,
    checks: Checks,
) -> pd.DataFrame:
    context, transformers = Context(rows, study), TRANSFORMERS
    if pipeline.events:
        log = joined(log, rows, study, checks)
        note_gaps(log, rows[study.time], pipeline.events, study, checks)
        at = np.arange(len(log) - len(rows), len(log))
        context, transformers = _in_log(context, log, at, pipeline.events)
    return pipeline.transform(transformers, context, checks)


def _in_log(
    context: Context, log: pd.DataFrame, at: Ints, plan: EventPlan
) -> tuple[Context, tuple[Transformer, ...]]:
    # These import Numba, which a table with no entities does not need.
    from treetrial.features.events import entities
    from treetrial.features.events.context import EventContext

    in_log = EventContext(context.rows, log, at, plan, context.study)
    return in_log, (*TRANSFORMERS, *entities.TRANSFORMERS)


def _note_plan(plan: EventPlan, study: FeatureSettings, checks: Checks) -> None:
    for entity, windows in plan.windows.items():
        amounts = ", ".join(plan.amounts) or "none"
        checks.note("entity", entity, f"Windows: {', '.join(windows)}. Amounts: {amounts}")
    if not study.label_delay:
        advice = "State 'label_delay' to add each entity's past rate of the target as a feature"
        checks.note("entities", study.target, advice)


def _present_scores(column: pd.Series, training: pd.Series, checks: Checks) -> pd.Series:
    if column.dtype == float:
        return column
    return learn_feature(column[training.index], training).encode(column, checks)


def identifiers(table: pd.DataFrame, study: FeatureSettings, checks: Checks) -> set[str]:
    found, kept = set(), [*study.keep, *(study.features or [])]
    for name in free_columns(list(table), study):
        if name not in kept and is_identifier(table[name]):
            found.add(name)
            checks.note(
                "leak_identifier",
                name,
                f"{name} looks like a row counter or a unique id, so it was not used as a feature. "
                "Name it under 'id', or under 'keep' to use it anyway",
            )
    return found
