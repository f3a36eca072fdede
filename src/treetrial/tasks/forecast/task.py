"""Forecasting: each series from its own past, with quantiles and orders."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from treetrial.config.sections import Backtest
from treetrial.config.study import FeatureSettings, StudySettings, TableSettings, TrainingSettings
from treetrial.data.checks import Checks
from treetrial.data.panels.grid import number_series
from treetrial.data.panels.repairs import repaired
from treetrial.data.panels.summing import period_of
from treetrial.evaluation.bootstrap import Bootstrap
from treetrial.evaluation.predictions import EVERY_SPLIT, Predictions
from treetrial.features.dataset import Dataset, Inputs, Rows
from treetrial.features.forecast.alternatives import alternatives
from treetrial.features.forecast.calendar import calendar
from treetrial.features.forecast.covariates import (
    changes_of,
    keys_and_known,
    known_against_past,
    last_values,
    like_for_like,
)
from treetrial.features.forecast.lags import lags
from treetrial.features.forecast.metadata import panel_metadata
from treetrial.features.pipeline import FeaturePipeline, without_blanks
from treetrial.models.base import Model, ModelConfig
from treetrial.tasks.base import LeakScope, Task, TrainedStudy
from treetrial.tasks.decision import Decision, Request, ServedRun
from treetrial.tasks.forecast.backtests import backtest, known_at
from treetrial.tasks.forecast.building import build_panel
from treetrial.tasks.forecast.history import OLDER, context_for, with_newer
from treetrial.tasks.forecast.planning.decision import Planning
from treetrial.tasks.forecast.planning.future import future_rows
from treetrial.tasks.forecast.planning.stored import Stored
from treetrial.tasks.forecast.tables import EARLIER, Backtests, ForecastQuantiles, planning_tables
from treetrial.training.folds import HeldOut

FEW_SERIES = 30
QUANTILES = TypeAdapter(ForecastQuantiles)


class Forecast(Task):
    transformers = keys_and_known, calendar, lags, alternatives, last_values, known_against_past
    usual_split = "test"  # The first rows lack their lags.
    with_newer = staticmethod(with_newer)

    def read(
        self, path: Path, study: TableSettings, checks: Checks
    ) -> tuple[pd.DataFrame, FeaturePipeline]:
        table, pipeline = super().read(path, study, checks)
        table, coverage = repaired(table, study, checks)
        period, own = period_of(table[study.time], study, checks), list(table)
        table = pipeline.joined_by_period(table, period, study, checks, must_match=True)
        filled = [name for name in without_blanks(table, study) if name not in own]
        filled += [name for name in study.known if _blank_only_before_launch(table, name, study)]
        never_blank = list(dict.fromkeys(pipeline.never_blank + filled))
        return table, pipeline.updated(coverage=coverage, never_blank=never_blank)

    def build(
        self,
        table: pd.DataFrame,
        pipeline: FeaturePipeline,
        study: FeatureSettings,
        checks: Checks,
        truth: pd.Series | None = None,
        threads: int = 1,
    ) -> Dataset:
        return build_panel(table, truth, pipeline, self.transformers, study, checks, threads)

    def leak_scope(self, dataset: Dataset, study: FeatureSettings) -> LeakScope:
        own_past = {each.name for each in dataset.features} - set(study.known)
        derived = {
            name for own in study.known for name in (*like_for_like(own, study), *changes_of(own))
        }
        return LeakScope({*study.keep, *own_past}, derived, compare_rows=False)

    def validate(
        self,
        dataset: Dataset,
        study: TrainingSettings,
        folds: int,
        config: ModelConfig,
        train: Rows,
    ) -> tuple[Model, HeldOut]:
        return backtest(dataset, config, train, folds, study.backtest or Backtest())

    def refit_rows(self, dataset: Dataset, study: TrainingSettings) -> Rows:
        rows = dataset.labelled()
        return known_at(rows, rows.panel.period.max(), study.backtest) if study.backtest else rows

    def decision_tables(
        self, run: TrainedStudy, resamples: Bootstrap, folds: int | None
    ) -> dict[str, pd.DataFrame]:
        return planning_tables(_backtests(run), run.scored, folds)

    def fit_decision(
        self, run: TrainedStudy, splits: dict[str, Predictions], refitted: bool
    ) -> Any:
        quantiles = _backtests(run).quantiles(splits, *(EVERY_SPLIT if refitted else EARLIER))
        return QUANTILES.dump_python(quantiles)

    def load_decision(self, saved: Any) -> ForecastQuantiles:
        return QUANTILES.validate_python(saved)

    def decision(self, saved: Any, served: ServedRun) -> Decision:
        return Planning(served, self.load_decision(saved))

    def keys(self, study: FeatureSettings) -> list[str]:
        return [*study.series, str(study.time)]

    def needed_columns(self, pipeline: FeaturePipeline, study: FeatureSettings) -> list[str]:
        return [*self.keys(study), *study.known, *study.forecasts_as_features]

    def new_rows(
        self,
        asked: Request,
        optional: list[str],
        history: pd.DataFrame,
        pipeline: FeaturePipeline,
        study: StudySettings,
        checks: Checks,
    ) -> Iterator[pd.DataFrame]:
        yield future_rows(Stored(asked, history, pipeline, study, checks), optional)

    def labelled_rows(
        self,
        path: Path,
        history: pd.DataFrame,
        pipeline: FeaturePipeline,
        study: FeatureSettings,
        checks: Checks,
    ) -> pd.DataFrame:
        """Those of the file, and the absent periods among them that count as zero."""
        own, times = (history.index > 0) & (history.index < OLDER), history[study.time]
        return history[
            own | (history.index < 0) & times.between(times[own].min(), times[own].max())
        ]

    def history(
        self, table: pd.DataFrame, pipeline: FeaturePipeline, study: FeatureSettings
    ) -> pd.DataFrame:
        return table

    def inputs(
        self,
        rows: pd.DataFrame,
        history: pd.DataFrame,
        pipeline: FeaturePipeline,
        study: FeatureSettings,
        checks: Checks,
    ) -> Inputs:
        context = context_for(rows, history, pipeline, study, checks)
        features = pipeline.transform(self.transformers, context, checks)
        silence = pd.Series(context.past.since(), rows.index)
        metadata = panel_metadata(context, np.ones(len(rows), bool))
        return Inputs(features, replace(metadata, silence=silence))

    def is_watched(self, feature: str | None, rows: pd.DataFrame, study: FeatureSettings) -> bool:
        """Only the series are a sample. Prices and promotions are a plan, which predictions follow."""
        if feature is None or feature in study.series:
            return bool(study.series) and bool(feature or not study.known)
        sized = feature == f"{study.target}_size" and bool(study.series)
        return sized and len(rows.drop_duplicates(study.series)) >= FEW_SERIES


def _backtests(run: TrainedStudy) -> Backtests:
    return run.shared.setdefault("backtests", Backtests(run.dataset, run.table, run.study))


def _blank_only_before_launch(table: pd.DataFrame, name: str, study: TableSettings) -> bool:
    """As a price is. A model would take a new row's blank for an item that is not on sale."""
    blank, sold = table[name].isna() & table[study.target].notna(), table[study.target].abs() > 0
    if table[name].dtype != float or not blank.any():
        return False
    launched = sold.groupby(number_series(table, study.series, Checks(""))[0]).cummax()
    return not (blank & launched).any()
