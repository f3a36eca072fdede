"""From a typed table to a dataset."""

from dataclasses import replace
from functools import partial

import pandas as pd

from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.classes import Classes
from treetrial.data.identifiers import is_identifier, named_like_an_entity
from treetrial.data.maturity import label_times, mature_rows
from treetrial.data.splits import groups_of, split_rows
from treetrial.features.dataset import Dataset
from treetrial.features.derived.cross_fitting import Labels
from treetrial.features.derived.text import text_columns
from treetrial.features.encoding import REFIT, encode_features, learn_feature
from treetrial.features.events.plan import EventPlan, find_entities
from treetrial.features.metadata import Metadata
from treetrial.features.pipeline import FeaturePipeline
from treetrial.features.transformers import Context, Transformer, free_columns, own_columns
from treetrial.tasks.deriving import Columns, Derived, Deriver, columns_of, named_targets
from treetrial.tasks.history import after_history, history_of, note_plan
from treetrial.training.selection import FeatureSelector

MOSTLY_DISTINCT = 0.5


def usable_parts(table: pd.DataFrame, study: FeatureSettings, checks: Checks) -> pd.Series:
    """The side of the split of each row that can be used."""
    target = table[study.target]
    checks.set_aside("no_target", target[target.isna()], "having no known target")
    usable = target.notna()
    if study.weight:
        weights = table[study.weight][usable]
        checks.refuse(weights[~(weights >= 0)], "is no weight: each must be a number, 0 or more")
        checks.set_aside("no_weight", weights[weights == 0], "having a weight of 0")
        usable &= table[study.weight] > 0
    if study.label_delay:
        usable &= mature_rows(table, study, checks)
    parts = split_rows(table[usable], study, checks)
    history = parts[parts == "history"].rename(study.split.column)
    checks.set_aside("history", history, "being marked as history, which only a forecast uses")
    return parts[~parts.isin(["history", "aside"])]


def build_dataset(
    table: pd.DataFrame,
    labels: pd.DataFrame,
    classes: Classes | None,
    truth: pd.Series | None,
    pipeline: FeaturePipeline,
    study: FeatureSettings,
    checks: Checks,
    threads: int,
) -> Dataset:
    """`labels` holds the `split` and `target` of the rows to use."""
    context, training = Context(table.loc[labels.index], study), labels["split"] == "train"
    metadata = _metadata(table, truth, training, study, checks)
    own, texts = _own_columns(table, context.rows[training], study, checks)
    # A feature made from a constrained column could move against it.
    free = [name for name in own if name not in study.monotone]
    targets = named_targets(labels["target"], training, study.target, classes)
    known = Labels(targets, training.to_numpy(), metadata, study.seed)
    deriver = Deriver(context, known, free, checks)
    plan = _event_plan(context.rows[training], free, classes, study)
    history = [deriver.usable(history_of(table, context, plan))] if plan else []
    columns = {name: context.rows[name] for name in own}
    selector = partial(FeatureSelector, labels, metadata, bool(classes), study.seed, threads)
    replaceable = [name for name in own if plan and _is_replaceable(columns[name], plan, study)]
    columns, groups = deriver.derive(columns, texts, history, replaceable, selector)
    if plan and any(each.transformer is None for each in groups):
        pipeline = pipeline.updated(events=plan)
        note_plan(plan, study, checks)
    # To the features of free text, a blank is just a text with no words.
    pipeline = pipeline.updated(never_blank=[n for n in pipeline.never_blank if n not in texts])
    pipeline, encoded = _encoded(pipeline, columns, groups, training, classes, study, checks)
    checks.note_balance()
    rows = labels.join([encoded, metadata.to_frame()])
    return Dataset(rows, pipeline, study.task, classes, metric=study.metric)


def encode_new_rows(
    rows: pd.DataFrame,
    log: pd.DataFrame,
    pipeline: FeaturePipeline,
    study: FeatureSettings,
    checks: Checks,
) -> pd.DataFrame:
    context, history = Context(rows, study), tuple[Transformer, ...]()
    if pipeline.events:
        context, history = after_history(context, log, pipeline.events, checks)
    return pipeline.transform([*pipeline.transformers, *history, own_columns], context, checks)


def _metadata(
    table: pd.DataFrame,
    truth: pd.Series | None,
    training: pd.Series,
    study: FeatureSettings,
    checks: Checks,
) -> Metadata:
    baselines, weight = table[[]], table.get(study.weight)
    if truth is not None:
        baselines["oracle"] = truth
    if study.current:
        baselines["current"] = _present_scores(table[study.current], training, checks)
    metadata = Metadata(
        time=table.get(study.time),
        label_time=label_times(table[study.time], study) if study.label_delay else None,
        group=groups_of(table, study.split.group) if study.split.group else None,
        # With a mean of 1, a penalty or a least weight means as much as it does without weights.
        weight=None if weight is None else weight / weight[training.index[training]].mean(),
        baselines=baselines,
    )
    return metadata.take(table.index.get_indexer(training.index))


def _own_columns(
    table: pd.DataFrame, training: pd.DataFrame, study: FeatureSettings, checks: Checks
) -> tuple[list[str], list[str]]:
    """The columns that are features as they stand, and those that hold free text."""
    free = free_columns(list(table), study)
    texts = study.text
    if texts is None:
        texts = text_columns(training[[name for name in free if name not in study.categories]])
    unwanted = identifiers(table.drop(columns=texts), study, checks)
    for name in texts:
        checks.note("text", name, "Read as free text")
        if training[name].nunique() > MOSTLY_DISTINCT * training[name].count():
            unwanted |= {name} - set(study.keep)
    return [name for name in free if name not in unwanted], texts


def identifiers(table: pd.DataFrame, study: FeatureSettings, checks: Checks) -> set[str]:
    found, kept = set(), [*study.keep, *(study.features or []), *study.monotone]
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


def _event_plan(
    training: pd.DataFrame, free: list[str], classes: Classes | None, study: FeatureSettings
) -> EventPlan | None:
    entities = study.entities
    if entities is None and study.time:
        entities = find_entities(training[free])
    positive = classes.names[classes.positive] if classes and classes.positive is not None else None
    return EventPlan.fit(training, entities, free, positive, study) if entities else None


def _is_replaceable(column: pd.Series, plan: EventPlan, study: FeatureSettings) -> bool:
    """An entity's rates follow it as it changes, where its name would only recall how it was.

    Numbers that only look like codes may be a quantity after all, and so they stay.
    """
    is_code = column.dtype == "category" or named_like_an_entity(column.name)
    wanted = column.name in (*study.keep, *(study.features or ()))
    return plan.has_rates and column.name in plan.windows and is_code and not wanted


def _encoded(
    pipeline: FeaturePipeline,
    own: Columns,
    groups: list[Derived],
    training: pd.Series,
    classes: Classes | None,
    study: FeatureSettings,
    checks: Checks,
) -> tuple[FeaturePipeline, pd.DataFrame]:
    for name in study.monotone:
        if name not in own or own[name].dtype == "category" or (classes and len(classes.names) > 2):
            problem = "needs a feature that holds numbers or dates, and at most two classes"
            raise checks.error(f"column {name!r}: 'monotone' {problem}")
    encoded, features = encode_features((own | columns_of(groups)).values(), training, checks)
    makers = {name: group for group in groups for name in group.columns}
    for at, each in enumerate(features):
        if group := makers.get(each.name):
            in_row = each.name not in group.later
            features[at] = replace(each, family=group.family, sources=group.sources, in_row=in_row)
            if each.name in group.later:
                encoded[f"{REFIT}f{at}"] = each.encode(group.later[each.name], checks)
        else:
            features[at] = replace(each, direction=study.monotone.get(each.name, 0))
    transformers = [group.transformer for group in groups if group.transformer]
    return pipeline.updated(
        features=features, derived=list(makers), transformers=transformers
    ), encoded


def _present_scores(column: pd.Series, training: pd.Series, checks: Checks) -> pd.Series:
    if column.dtype == float:
        return column
    return learn_feature(column[training.index], training).encode(column, checks)
