"""Where does each model do well, and where badly?"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.config.study import FeatureSettings
from treetrial.data.formats.labels import in_order
from treetrial.evaluation.bootstrap import Bootstrap
from treetrial.evaluation.metrics.base import Metric, Sample
from treetrial.evaluation.metrics.registry import all_metrics, main_first
from treetrial.evaluation.predictions import Predictions, in_base
from treetrial.evaluation.scoring import INTERVAL
from treetrial.features.dataset import Dataset
from treetrial.features.encoding import Feature
from treetrial.features.metadata import Metadata, Scales

MOST_LEVELS = 12
FEWEST_ROWS = 10
UNSEEN = "(category levels)"
type Segment = tuple[str, str, Ints]  # column, level, positions


def chosen_segments(
    study: FeatureSettings, dataset: Dataset, table: pd.DataFrame
) -> dict[str, list[Any]]:
    """The study's columns, or else a few likely ones, and their levels."""
    features = [each for each in dataset.features if each.name in table]
    sizes = {each.name: len(each.levels) for each in features if each.levels}
    smallest = sorted(sizes, key=sizes.__getitem__)[:3]
    fewest = [name for name in smallest if sizes[name] <= MOST_LEVELS]
    train = dataset.rows("train").features.index
    usual = dict.fromkeys([*study.series[:2], *study.known[:3], *fewest])
    return {name: _levels(table[name][train]) for name in study.segments or usual}


def carried_segments(metadata: Metadata) -> Iterator[Segment]:
    """The groups that rows carry with them, such as a forecast's horizon."""
    for name, levels in metadata.segments.items():
        if levels.nunique() > 1:
            for level, rows in metadata.segments.groupby(name).indices.items():
                yield name, str(level), rows


def _levels(column: pd.Series) -> list[str] | list[float]:
    """A category's commonest levels, or the edges that cut a number into quarters."""
    if column.dtype == "category":
        return in_order(column.value_counts().index[:MOST_LEVELS])
    values = column.dropna().astype("int64" if column.dtype.kind == "M" else float)
    if values.nunique() <= MOST_LEVELS:
        return np.unique(values)[:-1].tolist()
    return np.unique(np.quantile(values, [0.25, 0.5, 0.75], method="lower")).tolist()


def find_segments(
    table: pd.DataFrame, levels: dict[str, list[Any]], features: list[Feature]
) -> Iterator[Segment]:
    table = table.reset_index(drop=True)
    labelled = {name: _labels(table[name], levels[name]) for name in levels if name in table}
    unseen = np.zeros(len(table), bool)
    for each in features:
        if each.levels and each.name in table:
            unseen |= _labels(table[each.name], each.levels).eq("(other)").to_numpy()
    if unseen.any():
        labelled[UNSEEN] = pd.Series(np.where(unseen, "some unseen", "all seen"))
    for name, labels in labelled.items():
        for level, rows in labels.groupby(labels.to_numpy()).indices.items():
            if len(rows) >= FEWEST_ROWS:
                yield name, str(level), rows


def _labels(column: pd.Series, levels: list[Any]) -> pd.Series:
    if column.dtype == "category":
        labels = column.cat.set_categories(levels).astype("str").fillna("(other)")
    else:
        dated = column.dtype.kind == "M"
        edges = [str(pd.Timestamp(edge, unit="us")) if dated else f"{edge:g}" for edge in levels]
        names = [f"up to {edge}" for edge in edges] + [f"above {edges[-1]}" if edges else "all"]
        bins = np.searchsorted(levels, column.astype("int64" if dated else float))
        labels = pd.Series(np.array(names)[bins], column.index)
    return labels.mask(column.isna(), "(missing)")


def interval_of(
    metric: Metric, target: Floats, predicted: Floats, resamples: Bootstrap, scales: Scales | None
) -> tuple[float, ...]:
    drawn = metric.function(Sample(target, predicted, resamples, scales))
    return metric.within_limits(resamples.interval(drawn))


def segments_table(
    scored: Iterable[Predictions],
    segments: Iterable[Segment],
    test: Bootstrap,
    main: Metric,
    scales: Scales | None,
) -> pd.DataFrame:
    """Test metrics in each segment. The main metric has an interval."""
    models, rows = in_base(scored, "test"), []
    for column, level, at in segments:
        among, own = test.among(at), scales and scales.take(at)
        for each in models:
            target, predicted = each.target[at], each.predicted[at]
            limits = interval_of(main, target, predicted, among, own)[1:]
            metrics = all_metrics(target, predicted, own, among.rows)
            for metric, value in main_first(metrics, main).items():
                rows.append((each.model, column, level, len(at), metric, value, *limits))
                limits = np.nan, np.nan
    return pd.DataFrame(rows, columns=["model", "column", "level", "rows", "metric", *INTERVAL])
