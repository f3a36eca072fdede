"""A forecast's tables: backtests, quantiles and orders."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from treetrial.config.sections import Backtest, Orders
from treetrial.config.study import EvaluationSettings, PlanningSettings
from treetrial.evaluation.metrics.registry import all_metrics
from treetrial.evaluation.predictions import Predictions, by_split
from treetrial.features.dataset import Dataset
from treetrial.tasks.forecast.backtests import rounds_of
from treetrial.tasks.forecast.orders import evaluate_orders, total_errors
from treetrial.tasks.forecast.quantiles import (
    ResidualQuantiles,
    evaluate_quantiles,
    forecast_table,
    latest,
)


@dataclass(frozen=True)
class ForecastQuantiles:
    """How one model's forecasts become quantiles and orders."""

    rows: ResidualQuantiles
    totals: ResidualQuantiles | None
    whole_units: bool

    @classmethod
    def of(
        cls, dataset: Dataset, splits: dict[str, Predictions], study: PlanningSettings, *names: str
    ) -> "ForecastQuantiles":
        rows = _forecasts(dataset, splits, *names)
        totals = total_errors(rows, study.orders) if study.orders else None
        return cls(
            ResidualQuantiles.of(latest(rows), study.quantiles), totals, _in_whole_units(dataset)
        )


def _in_whole_units(dataset: Dataset) -> bool:
    """Estimated demand is not whole, but most periods need no estimate."""
    sold = dataset.rows("train").target
    return bool((sold[sold != 0] % 1 == 0).sum() > 0.4 * (sold != 0).sum())


def _packs(dataset: Dataset, table: pd.DataFrame, orders: Orders) -> pd.Series:
    """Each series' pack; 0 where any amount can be ordered."""
    series, usual = dataset.rows("test").panel.series, float(_in_whole_units(dataset))
    if isinstance(orders.pack, str) and orders.pack in table and table[orders.pack].dtype == float:
        return table[orders.pack][series.index].groupby(series.to_numpy()).first().fillna(usual)
    return pd.Series(orders.pack if isinstance(orders.pack, float) else usual, series.unique())


def planning_tables(
    dataset: Dataset,
    table: pd.DataFrame,
    scored: Sequence[Predictions],
    study: EvaluationSettings,
    rounds: int | None,
) -> dict[str, pd.DataFrame]:
    found = defaultdict[str, dict[str, pd.DataFrame]](dict)
    for splits in by_split(scored):
        if (test := splits["test"]).condition == "base":
            earlier = _forecasts(dataset, splits, "oof", "valid")
            judged = _forecasts(dataset, splits, "test")
            found["quantiles"][test.model] = evaluate_quantiles(earlier, judged, study.quantiles)
            if study.orders:
                packs = _packs(dataset, table, study.orders)
                found["orders"][test.model] = evaluate_orders(earlier, judged, packs, study.orders)
    tables = {
        name: pd.concat(parts, names=["model"]).reset_index("model")
        for name, parts in found.items()
    }
    tables["backtests"] = _backtests_table(dataset, scored, rounds, study.backtest or Backtest())
    return tables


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


def _forecasts(dataset: Dataset, splits: dict[str, Predictions], *names: str) -> pd.DataFrame:
    """These splits' forecasts, end to end, as `ResidualQuantiles` takes them."""
    parts = []
    for each in (splits[name] for name in names if name in splits):
        panel = dataset.predicted_rows(each.split, len(each.rows)).panel
        parts.append(forecast_table(panel, each.predicted).assign(target=each.target))
    return pd.concat(parts, ignore_index=True)
