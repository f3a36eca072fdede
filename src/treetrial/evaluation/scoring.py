"""How good is each model, and can it be told apart from the best?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from treetrial.evaluation.bootstrap import Bootstrap, resample
from treetrial.evaluation.metrics.base import Sample
from treetrial.evaluation.metrics.registry import (
    METRICS,
    all_metrics,
    main_first,
    main_metric,
    resampled_metrics,
)
from treetrial.evaluation.predictions import Predictions, in_base
from treetrial.features.dataset import Dataset
from treetrial.models.registry import MODELS

INTERVAL = ["value", "low", "high"]
WIDE_LEAD = 0.1


def leader(losses: dict[str, float], *kinds: str) -> str | None:
    """The model of these kinds, or of any that can be served, with the least validation loss."""
    allowed = [m for m in losses if (MODELS[m].kind in kinds if kinds else MODELS[m].served)]
    return min(allowed, key=losses.__getitem__, default=None)


def losses_on(split: str, scored: Sequence[Predictions], dataset: Dataset) -> dict[str, float]:
    metric, found = main_metric(dataset), in_base(scored, split)
    scales = dataset.predicted_rows(split, len(found[0].target)).metadata.scales if found else None
    return {e.model: metric.error(e.target, e.predicted, e.weights, scales) for e in found}


def choose_winner(scored: Sequence[Predictions], dataset: Dataset, seed: int) -> str:
    """The best validation score wins; but a favoured combination gives way only to a clear lead.

    Among many close models the luckiest would otherwise win, and a combination is the safer bet.
    """
    valid, metric = {each.model: each for each in in_base(scored, "valid")}, main_metric(dataset)
    losses, rows = losses_on("valid", scored, dataset), dataset.rows("valid")
    best = str(leader(losses))
    favourite = next((name for name, each in valid.items() if each.fit_info.get("favoured")), best)
    if favourite == best or not rows.metadata.can_decide:
        return favourite
    resamples, scales = resample(rows, seed), rows.metadata.scales
    own, other = (
        metric.function(Sample(valid[name].target, valid[name].predicted, resamples, scales))
        for name in (best, favourite)
    )
    clear = resamples.interval(metric.sign * (other - own))[1] > 0
    if scales:
        # A backtest has too few blocks of time for its interval to be trusted either way.
        earlier = losses_on("oof", scored, dataset)
        clear = clear or losses[best] < (1 - WIDE_LEAD) * losses[favourite]
        clear = clear and earlier.get(best, np.inf) < earlier[favourite]
    return best if clear else favourite


def score_models(
    scored: Sequence[Predictions], test: Bootstrap, dataset: Dataset, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every metric, and each model's differences from the leader and from the best baseline.

    All models meet the same resamples, so a difference has a paired interval.
    """
    scales = {split: dataset.rows(split).metadata.scales for split in ("valid", "test")}
    rows, drawn, main = [], {}, main_metric(dataset)
    for each in scored:
        keys = each.model, each.condition, each.split
        if each.split == "test":
            resampled = resampled_metrics(each.target, each.predicted, test, scales["test"])
            drawn[each.model, each.condition] = resampled = main_first(resampled, main)
            for name, values in resampled.items():
                rows.append((*keys, name, *METRICS[name].within_limits(test.interval(values))))
        elif each.split == "valid":
            metrics = all_metrics(each.target, each.predicted, scales["valid"], each.weights)
            rows += [(*keys, *item, np.nan, np.nan) for item in main_first(metrics, main).items()]
    losses, winner = losses_on("valid", scored, dataset), choose_winner(scored, dataset, seed)
    rivals = {"leader": winner, "baseline": leader(losses, "baseline")}
    differences = [
        (model, role, rival, metric, *test.interval(values - drawn[rival, "base"][metric]))
        for role, rival in rivals.items()
        for model in losses
        if rival and model != rival
        for metric, values in drawn[model, "base"].items()
    ]
    return (
        pd.DataFrame(rows, columns=["model", "condition", "split", "metric", *INTERVAL]),
        pd.DataFrame(differences, columns=["model", "against", "other", "metric", *INTERVAL]),
    )
