"""How good is each model, and can it be told apart from the best?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from treetrial.arrays import Ints
from treetrial.evaluation.bootstrap import Bootstrap, is_clearly_positive, units_of
from treetrial.evaluation.metrics.registry import METRICS, all_metrics, resampled_metrics
from treetrial.evaluation.predictions import Predictions, in_base
from treetrial.features.dataset import Dataset
from treetrial.models.losses import main_loss, row_losses
from treetrial.models.registry import MODELS

INTERVAL = ["value", "low", "high"]


def leader(losses: dict[str, float], *kinds: str) -> str | None:
    """The model of these kinds, or of any that can be served, with the least validation loss."""
    allowed = [m for m in losses if (MODELS[m].kind in kinds if kinds else MODELS[m].served)]
    return min(allowed, key=losses.__getitem__, default=None)


def choose_winner(scored: Sequence[Predictions], units: Ints) -> str:
    """The least validation loss wins; but a favoured combination gives way only to a clear lead.

    Among many close models the luckiest would otherwise win, and a combination is the safer bet.
    Valid rows with the same one of `units` depend on each other.
    """
    valid = in_base(scored, "valid")
    losses = {each.model: row_losses(each.target, each.predicted) for each in valid}
    best = str(leader({name: each.mean() for name, each in losses.items()}))
    favourite = next((each.model for each in valid if each.fit_info.get("favoured")), best)
    lead = losses[favourite] - losses[best]
    return best if is_clearly_positive(lead, units) else favourite


def score_models(
    scored: Sequence[Predictions], test: Bootstrap, dataset: Dataset
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every metric, and each model's differences from the leader and from the best baseline.

    All models meet the same resamples, so a difference has a paired interval.
    """
    scales = {split: dataset.rows(split).metadata.scales for split in ("valid", "test")}
    rows, drawn = [], {}
    for each in scored:
        keys = each.model, each.condition, each.split
        if each.split == "test":
            resampled = resampled_metrics(each.target, each.predicted, test, scales["test"])
            drawn[each.model, each.condition] = resampled
            for name, values in resampled.items():
                rows.append((*keys, name, *METRICS[name].within_limits(test.interval(values))))
        elif each.split == "valid":
            metrics = all_metrics(each.target, each.predicted, scales["valid"])
            rows += [(*keys, *item, np.nan, np.nan) for item in metrics.items()]
    valid = in_base(scored, "valid")
    losses = {each.model: main_loss(each.target, each.predicted) for each in valid}
    winner = choose_winner(scored, units_of(dataset.rows("valid")))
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
