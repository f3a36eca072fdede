"""What does each family of derived features add? One booster is fitted with it, and without."""

from dataclasses import replace

import pandas as pd

from treetrial.arrays import Floats
from treetrial.evaluation.bootstrap import resample
from treetrial.evaluation.metrics.base import Sample
from treetrial.evaluation.metrics.registry import main_metric
from treetrial.experiments.inputs import ExperimentInputs
from treetrial.experiments.spec import Experiment
from treetrial.features.dataset import Dataset, Rows
from treetrial.models.portfolio import QUICK_SETTINGS
from treetrial.streams import stream
from treetrial.training.budget import model_config
from treetrial.training.fitting import fit_model, thinned

EXPERIMENT = Experiment(
    "ablation", None, ("families",), rule="compare_families", models="none", uses=("hist_deep",)
)
COLUMNS = ["family", "features", "metric", "without", "with", "change", "low", "high"]
MOST_ROWS, MOST_ROUNDS = 100_000, 300


def run(inputs: ExperimentInputs, settings: None) -> dict[str, pd.DataFrame]:
    return {"families": compare_families(inputs.dataset, inputs.study.seed, inputs.threads)}


def compare_families(dataset: Dataset, seed: int, threads: int) -> pd.DataFrame:
    """The test metric with every feature, less that without one family. This decides nothing."""
    families = pd.Series([each.family for each in dataset.features], dataset.feature_columns)
    left_out = {name: families == name for name in families.unique() if name}
    if len(left_out) > 1:
        left_out["all"] = families != ""
    if not left_out:
        return pd.DataFrame(columns=COLUMNS)
    config = model_config(dataset, EXPERIMENT.uses[0], QUICK_SETTINGS, seed, threads)
    config, metric = replace(config, most_rounds=MOST_ROUNDS), main_metric(dataset)
    train, valid, test = map(dataset.rows, ("train", "valid", "test"))
    train = thinned(train, MOST_ROWS, dataset.n_classes > 0, stream(seed, "ablation"))
    resamples = resample(test, seed)

    def drawn(columns: pd.Index) -> Floats:
        def reduced(rows: Rows) -> Rows:
            # With nothing to learn from, the booster predicts a constant.
            features = rows.features[columns]
            return replace(rows, features=features if len(columns) else features.assign(blank=0.0))

        predicted = fit_model(config, reduced(train), reduced(valid)).predict(reduced(test))
        return metric.function(Sample(test.target, predicted, resamples))

    whole, found = drawn(families.index), []
    for name, dropped in left_out.items():
        without = drawn(families.index[~dropped])
        change = resamples.interval(whole - without)
        found.append((name, dropped.sum(), metric.name, without[0], whole[0], *change))
    return pd.DataFrame(found, columns=COLUMNS)
