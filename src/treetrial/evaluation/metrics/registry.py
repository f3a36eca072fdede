"""Every metric, found by the `METRICS` that a file of this folder lists."""

from importlib import import_module

from treetrial.arrays import Floats
from treetrial.declarations import by_name, modules_in
from treetrial.evaluation.metrics.base import Metric, Sample
from treetrial.evaluation.metrics.weights import BootstrapWeights
from treetrial.features.dataset import Dataset
from treetrial.features.metadata import Scales

_MODULES = map(import_module, modules_in("treetrial.evaluation.metrics"))
_FOUND = [metric for module in _MODULES for metric in getattr(module, "METRICS", ())]
METRICS: dict[str, Metric] = by_name(sorted(_FOUND, key=lambda each: not each.main))


def selectable(has_classes: bool, has_series: bool = False) -> list[str]:
    """The metrics that can rank models. The first does so unless a study names another."""
    kinds = ["classes" if has_classes else "quantities", *["series"] * has_series]
    return [name for name, each in METRICS.items() if each.of in kinds and each.best != "zero"]


def main_metric(dataset: Dataset) -> Metric:
    return METRICS[dataset.metric or selectable(dataset.n_classes > 0)[0]]


def resampled_metrics(
    target: Floats, predicted: Floats, weights: BootstrapWeights, scales: Scales | None = None
) -> dict[str, Floats]:
    sample = Sample(target, predicted, weights, scales)
    return {name: each.function(sample) for name, each in METRICS.items() if each.suits(sample)}


def all_metrics(
    target: Floats, predicted: Floats, scales: Scales | None = None, weights: Floats | None = None
) -> dict[str, float]:
    found = resampled_metrics(
        target, predicted, BootstrapWeights.once(len(target), weights), scales
    )
    return {name: float(values[0]) for name, values in found.items()}


def main_first[T](values: dict[str, T], main: Metric) -> dict[str, T]:
    """Result tables show which metric ranks the models by putting it first."""
    return {main.name: values[main.name]} | values
