"""What does each rule catch, and what does that save?"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, ratio
from treetrial.evaluation.bootstrap import Bootstrap
from treetrial.evaluation.predictions import Predictions, by_split, for_calibration
from treetrial.evaluation.results import DECISION_TABLES
from treetrial.tasks.classification.calibration import calibration_tables
from treetrial.tasks.classification.rules import NEVER, Candidates, Rule
from treetrial.tasks.classification.thresholds import ThresholdSelector

CURVE = DECISION_TABLES["capacity"]
SHARES = np.unique(np.concatenate([np.arange(20) / 1000, np.arange(2, 101) / 100]))


def decision_tables(
    selector: ThresholdSelector, scored: Iterable[Predictions], resamples: Bootstrap
) -> dict[str, pd.DataFrame]:
    """Without a positive class, only calibration has rows."""
    runs = by_split(scored)
    pairs = [(for_calibration(splits, selector.in_time), splits["test"]) for splits in runs]
    calibration, reliability = calibration_tables(pairs, selector.positive)
    rows, curves = [], dict[str, pd.DataFrame]()
    for splits in runs if selector.positive is not None else ():
        policy = selector.policy_of(splits)
        for each in splits["valid"], splits["test"]:
            candidates, keys = selector.candidates(policy, each), (each.model, each.condition)
            rows += [
                (*keys, name, each.split, *_judge(selector, rule, candidates, each, resamples))
                for name, rule in policy.rules.items()
            ]
            if (each.condition, each.split) == ("base", "test"):
                curves |= _capacity_curves(selector, candidates, each)
    decisions = pd.DataFrame(rows, columns=DECISION_TABLES["decisions"])
    return {
        "decisions": decisions.astype(dict.fromkeys(["expected_low", "expected_high"], "Int64")),
        "capacity": pd.concat(curves.values() or [pd.DataFrame(columns=CURVE)]),
        "calibration": calibration,
        "reliability": reliability,
    }


def _judge(
    selector: ThresholdSelector,
    rule: Rule,
    candidates: Candidates,
    each: Predictions,
    resamples: Bootstrap,
) -> tuple[Any, ...]:
    alert, positive = rule.alerts(candidates), each.target == selector.positive
    test, threshold, saving = each.split == "test", rule.threshold, [math.nan] * 3
    if rule.most is not None:
        threshold = rule.priority(candidates)[alert].min(initial=NEVER)
    if selector.study.costs:
        saved = alert * selector.costs.savings(each.rows, positive)
        saving[0] = saved.sum()
        if test:
            saving[1:] = resamples.interval(resamples.totals(saved))[1:]
    return (
        math.inf if threshold == NEVER else round(float(threshold), 300),
        *_outcomes(positive, alert),
        *(rule.volume(np.unique(candidates.days, return_counts=True)[1]) if test else (None, None)),
        *saving,
        "" if alert.any() else rule.why_silent(candidates),
    )


def _capacity_curves(
    selector: ThresholdSelector, candidates: Candidates, test: Predictions
) -> dict[str, pd.DataFrame]:
    """Test positives caught, and money saved, as more rows are reviewed from the top."""
    positive, flat = test.target == selector.positive, np.zeros(len(test.rows))
    saved = selector.costs.savings(test.rows, positive) if selector.study.costs else np.nan * flat
    rankings = [(test.model, candidates.scores, candidates.savings), ("random", flat, flat)]
    curves = {}
    for name, score, worth in rankings:
        gathered = _gathered(positive, score), _gathered(saved, worth)
        columns = name, SHARES, SHARES * len(saved), *gathered
        curves[name] = pd.DataFrame(dict(zip(CURVE, columns, strict=True)))
    return curves


def _outcomes(positive: Flags, alert: Flags) -> tuple[float, ...]:
    tn, fp, fn, tp = map(int, np.bincount(2 * positive + alert, minlength=4))
    rates = ratio(np.array([tp, tp, 2 * tp]), np.array([tp + fp, tp + fn, 2 * tp + fp + fn]))
    return tp + fp, tp, fp, fn, tn, *rates, (tp + tn) / len(alert)


def _gathered(values: Floats, priority: Floats) -> Floats:
    """The sum of the values in each top share of the rows. A tie that is cut gives its average."""
    _, which, counts = np.unique(-priority, return_inverse=True, return_counts=True)
    rows, sums = (np.append(0, each.cumsum()) for each in (counts, np.bincount(which, values)))
    return np.interp(SHARES * len(values), rows, sums)
