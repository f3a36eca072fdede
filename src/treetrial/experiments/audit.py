"""Which labels deserve a second look? Evidence comes from models that did not see the row."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from treetrial.arrays import Flags, Floats
from treetrial.config.study import TrainingSettings
from treetrial.evaluation.bootstrap import Bootstrap, resample_test_rows
from treetrial.evaluation.metrics.registry import resampled_metrics
from treetrial.experiments.conditions import contaminated
from treetrial.experiments.inputs import ExperimentInputs
from treetrial.experiments.spec import Experiment, ExperimentSettings
from treetrial.features.dataset import Dataset, Rows
from treetrial.models.base import ModelConfig
from treetrial.spread import robust_spread
from treetrial.training.budget import model_config
from treetrial.training.fitting import fit_model
from treetrial.training.folds import cross_validate, make_folds

FOLDS = 5
FEWEST_LISTED = 200
EFFECTS = [
    "condition",
    "model",
    "dropped",
    "metric",
    "all_rows",
    "without",
    "change",
    "low",
    "high",
]
# One model shrugs off wrong labels, one learns rare events, and one carries a slope past the data.
REFERENCE_MODELS: list[tuple[str, dict[str, Any]]] = [
    ("hist_deep", {"loss": "huber", "learning_rate": 0.1, "max_leaves": 8}),
    ("hist_deep", {"learning_rate": 0.1, "max_leaves": 8, "min_samples_leaf": 3, "reg_lambda": 0}),
    ("linear", {}),
]


class Settings(ExperimentSettings):
    share: Annotated[float, Field(gt=0, le=0.5)] = 0.02


EXPERIMENT = Experiment(
    "audit", Settings, ("audit", "audit_effects"), rule="audit_labels", uses=("hist_deep", "linear")
)


def run(inputs: ExperimentInputs, settings: Settings) -> dict[str, pd.DataFrame]:
    study, resamples = inputs.study, resample_test_rows(inputs.dataset, inputs.study.seed)
    suspects, effects = audit(inputs.dataset, inputs.models, study, settings.share, resamples)
    if study.id:
        suspects.insert(3, "id", inputs.table[study.id][suspects["row"]].array)
    return {"audit": suspects, "audit_effects": effects}


def audit(
    dataset: Dataset,
    models: list[ModelConfig],
    study: TrainingSettings,
    share: float,
    test: Bootstrap,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The train and valid rows to recheck, and what dropping the top `share` does on the test rows."""
    clean, valid = dataset.rows("train"), dataset.rows("valid")
    versions = {"base": clean}
    if study.contamination:
        versions["contaminated"] = contaminated(clean, dataset.n_classes, study)
    lists, effects = [], []
    for condition, train in versions.items():
        pool, n_train = train.followed_by(valid), len(train.target)
        expected, evidence = score_labels(dataset, pool, study.seed, models[0].threads)
        order, count = np.argsort(-evidence, kind="stable"), int(np.ceil(share * len(evidence)))
        suspect = np.argsort(order) < count
        names = np.array(dataset.classes.names) if dataset.classes else None
        columns = {
            "condition": condition,
            "rank": np.argsort(order) + 1,
            "row": pool.features.index,
            "split": np.where(np.arange(len(order)) < n_train, "train", "valid"),
            "label": pool.target if names is None else names[pool.target],
            "expected": expected if names is None else names[expected],
            "evidence": evidence,
            "suspect": suspect * 1,
            "altered": (pool.target != np.append(clean.target, valid.target)) * 1,
        }
        lists.append(pd.DataFrame(columns).iloc[order[: max(count, FEWEST_LISTED)]])
        for config in models:
            found = _effect_of_dropping(config, pool, n_train, suspect, dataset.rows("test"), test)
            effects += [(condition, config.name, count, *each) for each in found]
    return pd.concat(lists), pd.DataFrame(effects, columns=EFFECTS)


def score_labels(dataset: Dataset, pool: Rows, seed: int, threads: int) -> tuple[Floats, Floats]:
    """What each label was expected to be, and how strongly the other rows speak against it."""
    # To explain a label, later rows may serve as well as earlier ones.
    timeless = replace(pool, metadata=replace(pool.metadata, time=None))
    folds = make_folds(timeless, len(pool.target), FOLDS, dataset.n_classes > 0, seed)
    models = [("hist_shallow", {}), ("hist_deep", {})] if dataset.classes else REFERENCE_MODELS
    configs = [model_config(dataset, name, params, seed, threads) for name, params in models]
    guesses = np.array([cross_validate(config, pool, folds).predicted for config in configs])
    if dataset.classes:
        # Against each class's own rate, or every row of a rare class would look wrong.
        rates = np.bincount(pool.target) / len(pool.target)
        lifts = np.log(guesses.mean(axis=0) + 1e-9) - np.log(rates)
        rows = np.arange(len(lifts))
        own, lifts[rows, pool.target] = lifts[rows, pool.target], -np.inf
        return lifts.argmax(axis=1), lifts.max(axis=1) - own
    # An extreme that any model foresaw is explained. And larger values stray further.
    nearest = np.clip(pool.target, guesses.min(axis=0), guesses.max(axis=0))
    size = np.abs(nearest) / (np.abs(guesses[0]).mean() or 1)
    spread = robust_spread(pool.target - guesses[0]) * np.maximum(size, 1)
    return np.median(guesses, axis=0), np.abs(pool.target - nearest) / spread


def _effect_of_dropping(
    config: ModelConfig, pool: Rows, n_train: int, suspect: Flags, test: Rows, resamples: Bootstrap
) -> Iterator[tuple[str, *tuple[float, ...]]]:
    def metrics(kept: Flags) -> dict[str, Floats]:
        train = np.arange(len(kept)) < n_train
        fitted, stopping = (_keeping_classes(pool, side, kept, config) for side in (train, ~train))
        model = fit_model(config, fitted, stopping)
        return resampled_metrics(test.target, model.predict(test), resamples, test.metadata.scales)

    before, after = metrics(np.ones_like(suspect)), metrics(~suspect)
    for name in before:
        yield name, before[name][0], after[name][0], *resamples.interval(after[name] - before[name])


def _keeping_classes(pool: Rows, side: Flags, kept: Flags, config: ModelConfig) -> Rows:
    """One side's kept rows. A class that would vanish from it stays whole, and so does a side."""
    labels = pool.target if config.n_classes else np.zeros(len(side))
    return pool.take(np.flatnonzero(side & (kept | ~np.isin(labels, labels[side & kept]))))
