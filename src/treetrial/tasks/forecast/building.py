"""From a repaired panel to the rows that models learn from and are judged on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.panels.grid import Panel
from treetrial.data.splits import split_rows
from treetrial.features.dataset import Dataset
from treetrial.features.forecast.censoring import demand_grids
from treetrial.features.forecast.context import ForecastContext
from treetrial.features.forecast.holidays import note_regional_holidays
from treetrial.features.forecast.known import KnownColumn
from treetrial.features.forecast.windows import EVER, Windows
from treetrial.features.metadata import PanelMetadata
from treetrial.features.pipeline import FeaturePipeline
from treetrial.features.transformers import Transformer
from treetrial.tasks.forecast.origins import assign_origins
from treetrial.tasks.table import identifiers

YEARLY_AFTER = pd.Timedelta(days=400)
MOST_LEADS = 12
AT_RISK = 0.25  # of recent periods, out of stock


def build_panel(
    table: pd.DataFrame,
    truth: pd.Series | None,
    pipeline: FeaturePipeline,
    transformers: Sequence[Transformer],
    study: FeatureSettings,
    checks: Checks,
) -> Dataset:
    panel, target = Panel.of(table, study, checks), table[study.target]
    if (study.history.calendar or study.holidays) and table[study.time].dtype.kind != "M":
        raise checks.error(f"a calendar needs dates, but {study.time!r} holds numbers")
    if study.holidays:
        note_regional_holidays(table[study.time], study.holidays, checks)
    parts = split_rows(table[target.notna()], study, checks)
    parts = parts.reindex(table.index, fill_value="history")
    series_draws = (panel.ids % 10_007 / 10_007)[panel.series]
    rows = assign_origins(pd.Categorical(parts), panel.period, series_draws, study, checks)
    early = panel.period <= rows["origin"][~rows["split"].isin(["train", "later"])].min()
    known = {name: KnownColumn.fit(table[name][early]) for name in study.known}
    learnt, judged = demand_grids(panel, known, study)
    cell = panel.series[rows["position"]], panel.period[rows["position"]]
    rows["target"] = np.where(rows["split"].isin(["train", "later"]), learnt[cell], judged[cell])
    rows = rows.dropna()
    at = rows["position"].to_numpy()
    places = panel.series[at], panel.period[at], rows["origin"].to_numpy()
    context = ForecastContext(panel, learnt, table.iloc[at], places, known, study)
    labels = rows[["split", "target"]].set_axis(table.index[at])
    training = (labels["split"] == "train").to_numpy()

    unwanted = _unwanted(panel, table, parts == "train", study, checks)
    pipeline, encoded = pipeline.fit_transform(transformers, context, training, unwanted, checks)
    metadata = context.metadata()
    for name, values in ("oracle", truth), ("current", table.get(study.current)):
        if values is not None:
            metadata.baselines[name] = values.reindex(table.index).to_numpy()[at]
    _note_fallbacks(metadata, labels["split"], context, checks)
    error, square = _naive_errors(context, judged, panel.period[parts == "train"].max())
    segments = _segments(context, metadata, training)
    metadata = replace(metadata, naive_error=error, naive_square=square, segments=segments)
    whole = pd.concat([labels, encoded, metadata.to_frame()], axis=1)
    checks.note_balance()
    pipeline = pipeline.updated(known=known)
    return Dataset(whole, pipeline, study.task, None, ("train", "later"), study.metric)


def _unwanted(
    panel: Panel, table: pd.DataFrame, in_train: pd.Series, study: FeatureSettings, checks: Checks
) -> set[str]:
    names = {f"{name}_last" for name in identifiers(table[in_train], study, checks)}
    times, yearly = table[study.time][in_train], panel.frequency.step.yearly
    # With less than a year behind it, a day of the year is only a name for a day in the past.
    if yearly and study.history.calendar is None and times.max() - times.min() < YEARLY_AFTER:
        names |= {f"{study.time}_{part}" for part in yearly}
    return names


def _naive_errors(context: ForecastContext, demand: Floats, end: int) -> list[pd.Series]:
    """The size of each series' changes over the training periods: the units of MASE and RMSSE."""
    changes, every = np.abs(np.diff(demand, prepend=np.nan)), np.arange(len(demand))
    past = Windows(changes, every, 0 * every + end + 1, 0 * every + end)
    means = past.mean(EVER), past.of(changes**2).mean(EVER)
    return [pd.Series(each[context.series], context.rows.index) for each in means]


def _note_fallbacks(
    metadata: PanelMetadata, splits: pd.Series, context: ForecastContext, checks: Checks
) -> None:
    study, judged = context.study, splits.isin(["valid", "test"])
    if count := (judged & (metadata.age == 0)).sum():
        message = "valid and test rows had no history at their origin, and got the training mean"
        checks.note("fallback", study.target, f"{count:,} {message}")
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


def _segments(context: ForecastContext, metadata: PanelMetadata, train: Flags) -> pd.DataFrame:
    """Groups of rows to break the errors down by. All are known at the origin."""
    study, lead = context.study, metadata.lead
    width = -(-(study.horizon or 1) // MOST_LEADS)
    firsts = np.arange(study.gap + 1, lead.max() + 1, width)
    digits, edges = len(str(lead.max())), metadata.size[train].quantile([1 / 3, 2 / 3]).fillna(0)
    ahead = [
        f"{each:0{digits}}" + f" to {min(each + width - 1, lead.max())}" * (width > 1)
        for each in firsts
    ]
    groups = {
        "horizon": ((lead - firsts[0]) // width, ahead),
        "movers": (np.searchsorted(edges, metadata.size.fillna(0)), ["slow", "medium", "fast"]),
        "age": (metadata.age >= context.step.long, ["new", "mature"]),
    }
    if study.holidays and not (frequency := context.panel.frequency).months:
        groups["holiday"] = (context.holidays[0] < max(1, frequency.gap.days), ["no", "yes"])
    if metadata.stockouts is not None:
        groups["stock-out risk"] = (metadata.stockouts >= AT_RISK, ["low", "high"])
    columns = {
        f"({name})": pd.Categorical.from_codes(np.asarray(codes, np.int8), names)
        for name, (codes, names) in groups.items()
    }
    return pd.DataFrame(columns, context.rows.index)
