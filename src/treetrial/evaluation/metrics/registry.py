"""Every metric, found by the `METRICS` that a file of this folder lists."""

from importlib import import_module

from treetrial.arrays import Floats
from treetrial.declarations import by_name, modules_in
from treetrial.evaluation.metrics.base import Metric, Sample
from treetrial.evaluation.metrics.weights import BootstrapWeights
from treetrial.features.metadata import Scales

_MODULES = map(import_module, modules_in("treetrial.evaluation.metrics"))
_FOUND = [metric for module in _MODULES for metric in getattr(module, "METRICS", ())]
METRICS: dict[str, Metric] = by_name(sorted(_FOUND, key=lambda each: not each.main))


def metrics_for(sample: Sample) -> list[Metric]:
    """The main one comes first."""
    return [each for each in METRICS.values() if each.suits(sample)]


def resampled_metrics(
    target: Floats, predicted: Floats, weights: BootstrapWeights, scales: Scales | None = None
) -> dict[str, Floats]:
    sample = Sample(target, predicted, weights, scales)
    return {each.name: each.function(sample) for each in metrics_for(sample)}


def all_metrics(
    target: Floats, predicted: Floats, scales: Scales | None = None
) -> dict[str, float]:
    found = resampled_metrics(target, predicted, BootstrapWeights.once(len(target)), scales)
    return {name: float(values[0]) for name, values in found.items()}
