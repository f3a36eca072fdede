"""Tuning: the same number of trials, on the same folds, over comparable spaces."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.trial import create_trial

from treetrial.evaluation.metrics.registry import main_metric
from treetrial.features.dataset import Dataset
from treetrial.files import read_json, write_json
from treetrial.models.base import ModelConfig
from treetrial.streams import stream
from treetrial.training.folds import cross_validate, make_folds

RANDOM_TRIALS = 8


def space_of(config: ModelConfig) -> dict[str, BaseDistribution]:
    """The model's search space, less what the study has fixed."""
    return {
        key: (IntDistribution if isinstance(low, int) else FloatDistribution)(low, high, log)  # type: ignore[arg-type]
        for key, (low, high, log) in config.spec.space.items()
        if key not in config.params | config.size_limits()
    }


def tune(
    dataset: Dataset, config: ModelConfig, folds: int, budget: int, journal: Path, key: str
) -> list[dict[str, Any]]:
    """The first `budget` trials. Those in the journal are reused, if it has the same `key`.

    A trial depends only on the seed and on the trials before it, so resuming changes nothing.
    """
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    train, space, trials = dataset.rows("train"), space_of(config), _finished(journal, key)
    pool, n_train = train.followed_by(dataset.rows("valid")), len(train.target)
    parts = make_folds(pool, n_train, folds, config.n_classes > 0, config.seed)
    while len(trials) < budget:
        seed = int(stream(config.seed, f"trial {len(trials)}").integers(2**31))
        sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
        search = optuna.create_study(sampler=sampler)
        for each in trials:
            trial = create_trial(params=each["params"], distributions=space, value=each["loss"])
            search.add_trial(trial)
        params = search.ask(space).params
        done = cross_validate(replace(config, params=config.params | params), pool, parts)
        # Trials are judged on train rows, which leaves the valid rows to judge the result.
        judged = done.held < n_train
        rows = pool.take(done.held[judged])
        predicted, scales = done.predicted[judged], rows.metadata.scales
        loss = main_metric(dataset).error(rows.target, predicted, rows.weights, scales)
        trials.append({"params": params, "loss": loss})
        write_json({"key": key, "trials": trials}, journal)
    return trials[:budget]


def _finished(journal: Path, key: str) -> list[dict[str, Any]]:
    try:
        saved = read_json(journal)
    except FileNotFoundError, json.JSONDecodeError:
        return []
    return saved["trials"] if saved["key"] == key else []
