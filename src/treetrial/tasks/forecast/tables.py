"""A forecast's tables: backtests, quantiles, totals and orders."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from treetrial.config.sections import Backtest
from treetrial.config.study import EvaluationSettings
from treetrial.data.checks import Checks
from treetrial.data.panels.grid import Panel
from treetrial.evaluation.metrics.registry import all_metrics
from treetrial.evaluation.predictions import Predictions, by_split
from treetrial.features.dataset import Dataset
from treetrial.features.forecast.censoring import demand_grids
from treetrial.tasks.forecast.backtests import rounds_of
from treetrial.tasks.forecast.orders import CoverQuantiles, possible_covers
from treetrial.tasks.forecast.quantiles import (
    ResidualQuantiles,
    evaluate_quantiles,
    forecast_table,
    latest,
)
from treetrial.tasks.forecast.reconciliation import Totals, adjustments, direct_forecasts
from treetrial.tasks.forecast.replay import outcomes_table, replayed_orders, service_table
from treetrial.tasks.forecast.settings import last_values, usable_settings
from treetrial.tasks.forecast.totals import (
    LevelQuantiles,
    TotalsBacktest,
    choose_method,
    level_quantiles,
    totals_table,
)

type Splits = dict[str, Predictions]
EARLIER = "oof", "valid"
MANY_ROWS = 30_000


@dataclass(frozen=True)
class ForecastQuantiles:
    """How one model's forecasts become quantiles, totals and orders."""

    rows: ResidualQuantiles
    covers: CoverQuantiles | None
    whole_units: bool
    method: str = "bottom_up"
    levels: dict[str, LevelQuantiles] = field(default_factory=dict)


@dataclass
class Backtests:
    """A study's held-out forecasts, which any model's plans are learnt from and judged on."""

    dataset: Dataset
    table: pd.DataFrame
    study: EvaluationSettings
    _totals: dict[tuple[str, int], tuple[Totals, np.ndarray]] = field(default_factory=dict)

    def quantiles(self, splits: Splits, *names: str) -> ForecastQuantiles:
        study, rows = self.study, self._forecasts(splits, *names)
        covers = None
        if study.orders:
            possible = possible_covers(self._settings, study.orders, study.horizon or 1)
            covers = CoverQuantiles.of(rows, study.orders, possible)
        found = ForecastQuantiles(
            ResidualQuantiles.of(latest(rows), study.quantiles), covers, self._whole_units
        )
        if study.totals is None:
            return found
        method = choose_method(self._with_totals(splits, *EARLIER))
        levels = level_quantiles(self._with_totals(splits, *names), method, study.quantiles)
        return replace(found, method=method, levels=levels)

    def tables(self, splits: Splits) -> dict[str, pd.DataFrame]:
        study = self.study
        earlier, test = self._forecasts(splits, *EARLIER), self._forecasts(splits, "test")
        found = {"quantiles": evaluate_quantiles(earlier, test, study.quantiles)}
        if study.orders:
            replayed = replayed_orders(earlier, test, self._settings, study.orders)
            found |= {"orders": outcomes_table(replayed), "service": service_table(replayed)}
        if study.totals is not None:
            *backtests, last = self._with_totals(splits, *EARLIER, "test")
            found["totals"] = totals_table(backtests, last, study.quantiles)
        return found

    @cached_property
    def _whole_units(self) -> bool:
        """Estimated demand is not whole, but most periods need no estimate."""
        sold = self.dataset.rows("train").target
        return bool((sold[sold != 0] % 1 == 0).sum() > 0.4 * (sold != 0).sum())

    @cached_property
    def _panel(self) -> Panel:
        return Panel.of(self.table, self.study, Checks(""))

    @cached_property
    def _settings(self) -> pd.DataFrame:
        assert self.study.orders
        return usable_settings(
            self._panel, self.study.orders, self.study.horizon or 1, self._whole_units
        )

    def _forecasts(self, splits: Splits, *names: str) -> pd.DataFrame:
        """These splits' forecasts, end to end, as `ResidualQuantiles` takes them."""
        parts = []
        for each in (splits[name] for name in names if name in splits):
            panel = self.dataset.predicted_rows(each.split, len(each.rows)).panel
            parts.append(forecast_table(panel, each.predicted).assign(target=each.target))
        return pd.concat(parts, ignore_index=True)

    def _with_totals(self, splits: Splits, *names: str) -> list[TotalsBacktest]:
        found, pipeline = [], self.dataset.pipeline
        for name in (each for each in names if each in splits):
            rows = _with_every_series(self._forecasts(splits, name))
            # Every model has the same rows, and so the same totals.
            if (key := (name, len(rows))) not in self._totals:
                labels = last_values(self._panel, self.study.totals or []).loc[rows["series"]]
                demand = demand_grids(self._panel, pipeline.known, self.study)[0]
                totals = Totals.of(rows, labels)
                self._totals[key] = (
                    totals,
                    direct_forecasts(totals, rows, self._panel, demand, pipeline.seasons or []),
                )
            totals, direct = self._totals[key]
            found.append(
                TotalsBacktest(rows.assign(adjustment=adjustments(totals, rows, direct)), totals)
            )
        return found


def _with_every_series(rows: pd.DataFrame) -> pd.DataFrame:
    """The origins at which all are forecast. Of many rows, origins a horizon apart say enough."""
    if "sampled" in rows and not rows["sampled"].all():
        return rows[rows["origin"].isin(rows["origin"][~rows["sampled"]])]
    if len(rows) <= MANY_ROWS:
        return rows
    firsts = rows["origin"].groupby((rows["origin"] - rows["origin"].min()) // rows["lead"].max())
    return rows[rows["origin"] == firsts.transform("min")]


def planning_tables(
    backtests: Backtests, scored: Sequence[Predictions], rounds: int | None
) -> dict[str, pd.DataFrame]:
    found = defaultdict[str, dict[str, pd.DataFrame]](dict)
    for splits in by_split(scored):
        if (test := splits["test"]).condition == "base":
            for name, table in backtests.tables(splits).items():
                found[name][test.model] = table
    tables = {
        name: pd.concat(parts, names=["model"]).reset_index("model")
        for name, parts in found.items()
    }
    how = backtests.study.backtest or Backtest()
    return tables | {"backtests": _backtests_table(backtests.dataset, scored, rounds, how)}


def _backtests_table(
    dataset: Dataset, scored: Iterable[Predictions], count: int | None, how: Backtest
) -> pd.DataFrame:
    """Each model's metrics in each round. The last round is the test, which nothing has seen."""
    panels = {split: dataset.rows(split).panel for split in ("oof", "valid", "test")}
    rounds = rounds_of(dataset, count, how) if count else []
    starts = np.cumsum([0, *map(len, rounds)])
    windows = [
        ("oof", panels["oof"].take(at), slice(*starts[k : k + 2])) for k, at in enumerate(rounds)
    ]
    windows += [(split, panels[split], slice(None)) for split in ("valid", "test")]
    rows = []
    for splits in by_split(scored):
        for number, (split, own, part) in enumerate(windows, 1):
            if (each := splits.get(split)) and each.condition == "base":
                first, last = map(str, own.time.agg(["min", "max"]))
                keys = each.model, number, split.replace("oof", "train"), first, last, len(own.time)
                weights = None if each.weights is None else each.weights[part]
                metrics = all_metrics(each.target[part], each.predicted[part], own.scales, weights)
                rows += [(*keys, *item) for item in metrics.items()]
    columns = ["model", "round", "split", "first", "last", "rows", "metric", "value"]
    return pd.DataFrame(rows, columns=columns).replace(" 00:00:00$", "", regex=True)
