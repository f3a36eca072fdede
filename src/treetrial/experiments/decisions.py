"""Which rows raise an alert? Thresholds are chosen on validation rows, then frozen."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats
from treetrial.errors import InputError
from treetrial.experiments.predictions import Scored
from treetrial.metrics import ratio
from treetrial.tables.classes import Classes

FIXED_THRESHOLD = 0.5
KEYS = ["model", "condition", "rule", "split", "threshold"]
OUTCOMES = ["alerts", "tp", "fp", "fn", "tn", "precision", "recall", "f1", "accuracy"]


def capacity_threshold(scores: Floats, capacity: float) -> float:
    """The lowest score that alerts on at most this share of rows; infinite if none does."""
    # As written, not as stored: 0.29 of 100 rows is 29.
    allowed = math.floor(Fraction(str(capacity)) * len(scores))
    distinct, counts = np.unique(scores, return_counts=True)
    fitting = distinct[::-1][counts[::-1].cumsum() <= allowed]
    return float(fitting[-1]) if len(fitting) else math.inf


def outcomes(positive: Flags, alert: Flags) -> tuple[float, ...]:
    tn, fp, fn, tp = map(int, np.bincount(2 * positive + alert, minlength=4))
    rates = ratio(np.array([tp, tp, 2 * tp]), np.array([tp + fp, tp + fn, 2 * tp + fp + fn]))
    return tp + fp, tp, fp, fn, tn, *rates, (tp + tn) / len(alert)


def decisions_table(
    scored: Sequence[Scored], classes: Classes | None, capacity: float | None
) -> pd.DataFrame:
    """Empty when the study has no positive class."""
    positive = classes.positive if classes else None
    if capacity and positive is None:
        raise InputError("with more than two classes, 'capacity' needs 'positive' to name one")
    rows = []
    validation = {(each.model, each.condition): each for each in scored if each.split == "valid"}
    for each in scored if positive is not None else ():
        rules = {"fixed": FIXED_THRESHOLD}
        if capacity:
            scores = validation[each.model, each.condition].predicted[:, positive]
            rules["capacity"] = capacity_threshold(scores, capacity)
        for rule, threshold in rules.items():
            counted = outcomes(each.target == positive, each.predicted[:, positive] >= threshold)
            rows.append((each.model, each.condition, rule, each.split, threshold, *counted))
    return pd.DataFrame(rows, columns=KEYS + OUTCOMES)
