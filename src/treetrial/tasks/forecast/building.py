"""From a repaired panel to the rows that models learn from and are judged on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.panels.grid import Panel
from treetrial.data.splits import split_rows
from treetrial.errors import listing
from treetrial.evaluation.metrics.registry import METRICS
from treetrial.features.dataset import Dataset
from treetrial.features.encoding import RELATIVE, Feature
from treetrial.features.forecast.censoring import demand_grids
from treetrial.features.forecast.context import ForecastContext, History, Relative
from treetrial.features.forecast.covariates import changes_of, like_for_like
from treetrial.features.forecast.holidays import note_regional_holidays
from treetrial.features.forecast.known import KnownColumn
from treetrial.features.forecast.metadata import panel_metadata
from treetrial.features.forecast.prices import directions
from treetrial.features.forecast.statistical.seasons import find_seasons
from treetrial.features.metadata import PanelMetadata
from treetrial.features.pipeline import FeaturePipeline
from treetrial.features.transformers import Transformer
from treetrial.tasks.forecast.origins import assign_origins
from treetrial.tasks.forecast.segments import panel_segments
from treetrial.tasks.forecast.settings import require_usable_settings
from treetrial.tasks.table import identifiers

YEARLY_AFTER = pd.Timedelta(days=400)
FEW_LABELS = 20
LEARNT = "train", "later", "again"


def build_panel(
    table: pd.DataFrame,
    truth: pd.Series | None,
    pipeline: FeaturePipeline,
    transformers: Sequence[Transformer],
    study: FeatureSettings,
    checks: Checks,
    threads: int,
) -> Dataset:
    panel, target = Panel.of(table, study, checks), table[study.target]
    if (study.history.calendar or study.holidays) and table[study.time].dtype.kind != "M":
        raise checks.error(f"a calendar needs dates, but {study.time!r} holds numbers")
    require_usable_settings(panel, pipeline, study, checks)
    if study.holidays:
        note_regional_holidays(table[study.time], study.holidays, checks)
    parts = split_rows(table[target.notna()], study, checks)
    parts = parts.reindex(table.index, fill_value="history")
    context, history, labels, first_origin = _rows(panel, parts, study, checks, threads)
    training = (labels["split"] == "train").to_numpy()
    judged = ~labels["split"].isin(LEARNT).to_numpy()
    signs = directions(
        context, ~judged & (context.period <= first_origin), labels["target"], checks
    )
    unwanted = _unwanted(panel, table, parts == "train", study, checks)
    # The mean of the periods with the same price may move either way with the price.
    unwanted |= {each for name in signs for each in like_for_like(name, study)}
    pipeline, encoded = pipeline.fit_transform(transformers, context, training, unwanted, checks)
    metadata = panel_metadata(context, judged)
    for name, values in ("oracle", truth), ("current", table.get(study.current)):
        if values is not None:
            metadata.baselines[name] = values.reindex(labels.index).to_numpy()
    _note_fallbacks(metadata, labels["split"], context, checks)
    weight = _weights(panel, labels, study, checks)
    segments = panel_segments(context, metadata, training)
    sampled = None if (sampled := labels.pop("sampled"))[judged].all() else sampled
    metadata = replace(metadata, weight=weight, segments=segments, sampled=sampled)
    whole = pd.concat([labels, encoded, metadata.to_frame()], axis=1)
    checks.note_balance()
    features = _marked(pipeline.features, transformers, context, signs)
    pipeline = pipeline.updated(known=history.known, seasons=history.seasons, features=features)
    return Dataset(whole, pipeline, study.task, None, LEARNT, _metric(whole, study, checks))


def _rows(
    panel: Panel, parts: pd.Series, study: FeatureSettings, checks: Checks, threads: int
) -> tuple[ForecastContext, History, pd.DataFrame, int]:
    """The rows' context and history; their `split`, `target` and `sampled`; and the first origin."""
    table, series_draws = panel.table, (panel.ids % 10_007 / 10_007)[panel.series]
    rows = assign_origins(
        pd.Categorical(parts), panel.period, series_draws, panel.frequency.step, study, checks
    )
    is_learnt = rows["split"].isin(LEARNT)
    first_origin = max(rows["origin"][~is_learnt].min(), 0)
    known = {
        name: KnownColumn.fit(table[name][panel.period <= first_origin]) for name in study.known
    }
    learnt, judged = demand_grids(panel, known, study)
    if table[study.time].dtype.kind == "M":
        seasons = find_seasons(learnt[:, : first_origin + 1], panel.frequency.step.seasons)
    else:
        seasons = find_seasons(learnt[:, : panel.period[parts == "train"].max() + 1], [])
    checks.note("seasons", study.time, f"Seasons, in periods: {listing(seasons) or 'none'}")
    cell = panel.series[rows["position"]], panel.period[rows["position"]]
    rows = rows.assign(target=np.where(is_learnt, learnt[cell], judged[cell])).dropna()
    at, history = rows["position"].to_numpy(), History(panel, learnt, known, seasons)
    places = panel.series[at], panel.period[at], rows["origin"].to_numpy()
    context = ForecastContext(history, table.iloc[at], places, study, threads)
    return (
        context,
        history,
        rows[["split", "target", "sampled"]].set_axis(table.index[at]),
        first_origin,
    )


def _weights(
    panel: Panel, labels: pd.DataFrame, study: FeatureSettings, checks: Checks
) -> pd.Series | None:
    """A row with none, such as a period with no sale, takes its series' last, or else its first."""
    if not study.weight:
        return None
    given = panel.table[study.weight].groupby(panel.series).ffill().groupby(panel.series).bfill()
    weights = given.reindex(labels.index)
    wrong = weights[~(weights >= 0) & ~weights.index.duplicated()]
    checks.refuse(wrong, "is no weight: each must be a number, 0 or more")
    means = weights.groupby(labels["split"].to_numpy()).mean()
    if not means.all():
        raise checks.error(f"column {study.weight!r} gives every row of a backtest a weight of 0")
    return weights / means["train"]


def _marked(
    features: list[Feature],
    transformers: Sequence[Transformer],
    context: ForecastContext,
    signs: dict[str, int],
) -> list[Feature]:
    """With their directions, and their family if they are forecasts themselves."""
    offered = dict(feature for each in transformers for feature in each(context))
    forecasts = {
        name for name, make in offered.items() if isinstance(make, Relative) and make.shifted
    }
    signs = signs | {name: signs[own] for own in signs for name in changes_of(own)}
    return [
        replace(each, family=RELATIVE * (each.name in forecasts), direction=signs.get(each.name, 0))
        for each in features
    ]


def _metric(rows: pd.DataFrame, study: FeatureSettings, checks: Checks) -> str | None:
    """Every series counts alike, unless the study asks otherwise or takes the target as it is."""
    moving = (rows["naive_error"] > 0).groupby(rows["split"]).any()
    if moving["valid"] and moving["test"]:
        return study.metric or (None if study.history.scaling == "none" else "rmsse")
    if study.metric and METRICS[study.metric].of == "series":
        raise checks.error(
            f"metric: {study.metric} needs a series that has changed before the valid rows. Use rmse"
        )
    return study.metric


def _unwanted(
    panel: Panel, table: pd.DataFrame, in_train: pd.Series, study: FeatureSettings, checks: Checks
) -> set[str]:
    names = {f"{name}_last" for name in identifiers(table[in_train], study, checks)}
    # Today's stock says much about the sales that led to it.
    names |= {f"{name}_last" for name in study.planning_columns}
    if study.history.scaling == "residual":
        # These name a series or a time, so a tree would learn by heart what ETS and Theta have missed.
        names |= {*study.series, *[f"{study.time}_month"] * (study.history.calendar is None)}
        names |= {f"{name}_last" for name in _descriptions(panel, table[in_train])}
    times, yearly = table[study.time][in_train], panel.frequency.step.yearly
    # With less than a year behind it, a day of the year is only a name for a day in the past.
    if yearly and study.history.calendar is None and times.max() - times.min() < YEARLY_AFTER:
        names |= {f"{study.time}_{part}" for part in yearly}
    return names


def _descriptions(panel: Panel, rows: pd.DataFrame) -> list[str]:
    """The labels that nearly every series has one of its own of."""
    counts = rows.select_dtypes("category").nunique()
    return list(counts.index[counts > max(FEW_LABELS, len(panel.ids) / 2)])


def _note_fallbacks(
    metadata: PanelMetadata, splits: pd.Series, context: ForecastContext, checks: Checks
) -> None:
    study, judged = context.study, splits.isin(["valid", "test"])
    if count := (judged & (metadata.age == 0)).sum():
        message = (
            "valid and test rows had no history at their origin, and borrowed from other series"
        )
        checks.note("fallback", study.target, f"{count:,} {message}")
    for name, values in context.closed_values.items():
        message = (
            f"Nothing has been sold where it is {listing(values)}, so that is taken for closed"
        )
        checks.note("closed", name, message)
    if study.current and (count := (judged & metadata.baselines["current"].isna()).sum()):
        message = f"{count:,} valid and test rows had no value, and got the moving average"
        checks.note("current", study.current, message)
    if stockouts := study.stockouts:
        out = context.panel.table[stockouts.column] > 0
        scored = "sales" if stockouts.method == "keep" else "estimated demand"
        checks.note(
            "stockouts",
            stockouts.column,
            f"{out.sum():,} periods ({out.mean():.1%}) ran out of stock. The method is "
            f"{stockouts.method}, and scores are against {scored}",
        )
