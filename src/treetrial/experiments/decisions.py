"""Which rows raise an alert, and what does that save? Rules are set on validation rows, then frozen."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, Ints
from treetrial.errors import InputError
from treetrial.experiments.calibration import Calibrator, calibrate, calibration_tables
from treetrial.experiments.predictions import Scored, by_split, for_calibration
from treetrial.experiments.resampling import Resamples
from treetrial.experiments.rules import NEVER, Cases, Rule, choose_rules
from treetrial.experiments.stakes import NEEDS_POSITIVE, Stakes
from treetrial.metrics import ratio
from treetrial.study import DecisionSettings
from treetrial.tables.dataset import Dataset

KEYS = ["model", "condition", "rule", "split", "threshold"]
OUTCOMES = ["alerts", "tp", "fp", "fn", "tn", "precision", "recall", "f1", "accuracy"]
EXTRAS = ["expected_low", "expected_high", "saving", "saving_low", "saving_high", "note"]
SHARES = np.unique(np.concatenate([np.arange(20) / 1000, np.arange(2, 101) / 100]))


@dataclass(frozen=True)
class Policy:
    """How one model's predictions become probabilities and alerts."""

    calibrator: Calibrator
    rules: dict[str, Rule]

    def cases(self, rows: Ints, predicted: Floats, positive: int, stakes: Stakes) -> Cases:
        return stakes.cases(rows, predicted[:, positive], self.calibrator(predicted)[:, positive])


@dataclass(frozen=True)
class Decider:
    study: DecisionSettings
    positive: int | None
    stakes: Stakes
    in_time: bool
    twins: pd.Series | None = None  # a number shared by rows with the same features

    @classmethod
    def of(cls, study: DecisionSettings, dataset: Dataset, losses: pd.Series | None) -> Self:
        positive, times = dataset.positive, dataset.table.get("time")
        if study.main_rule and positive is None:
            raise InputError(NEEDS_POSITIVE)
        return cls(
            study,
            positive,
            Stakes.of(dataset.table.index, times, losses, study),
            times is not None,
            dataset.table.get("twins"),
        )

    def tables(self, scored: Iterable[Scored], resamples: Resamples) -> dict[str, pd.DataFrame]:
        """They are empty for a quantity; and without a positive class, only calibration has rows."""
        runs = [splits for splits in by_split(scored) if splits["test"].predicted.ndim == 2]
        trials = [(self.policy_of(splits), splits["valid"], splits["test"]) for splits in runs]
        pairs = [(for_calibration(splits, self.in_time), splits["test"]) for splits in runs]
        calibration, reliability = calibration_tables(pairs, self.positive)
        return {
            "decisions": self._decisions_table(trials, resamples),
            "capacity": self._capacity_table(trials),
            "calibration": calibration,
            "reliability": reliability,
        }

    def policy_of(self, splits: dict[str, Scored]) -> Policy:
        return self.policy(for_calibration(splits, self.in_time), splits["valid"])

    def policy(self, held_out: Scored, valid: Scored) -> Policy:
        """Probabilities are calibrated on the first rows, and rules are set on the second."""
        plain = Policy(calibrate(self.study.calibration, held_out.target, held_out.predicted), {})
        if self.positive is None:
            return plain
        cases = self._cases(plain, valid)
        rules = choose_rules(self.study, cases, valid.target == self.positive)
        if self._retied(valid) is not valid:
            rules = {
                name: rule if name in ("fixed", "cost") else rule.loosened(cases)
                for name, rule in rules.items()
            }
        return Policy(plain.calibrator, rules)

    def _retied(self, each: Scored) -> Scored:
        """Identical rows in different folds score apart, but the model in use will tie them."""
        if self.twins is None:
            return each
        groups = pd.DataFrame(each.predicted).groupby(self.twins.loc[each.rows].to_numpy())
        if groups.min().equals(groups.max()):
            return each
        return replace(each, predicted=groups.transform("mean").to_numpy())

    def _cases(self, policy: Policy, each: Scored) -> Cases:
        assert self.positive is not None
        return policy.cases(each.rows, self._retied(each).predicted, self.positive, self.stakes)

    def _decisions_table(
        self, trials: Iterable[tuple[Policy, Scored, Scored]], resamples: Resamples
    ) -> pd.DataFrame:
        """Each policy's rules, on its valid rows and its test rows."""
        rows = [
            (
                each.model,
                each.condition,
                name,
                each.split,
                *self._judge(rule, cases, each, resamples),
            )
            for policy, *sides in trials
            for each in (sides if policy.rules else ())
            for cases in [self._cases(policy, each)]
            for name, rule in policy.rules.items()
        ]
        return pd.DataFrame(rows, columns=KEYS + OUTCOMES + EXTRAS).astype(
            dict.fromkeys(EXTRAS[:2], "Int64")
        )

    def _judge(
        self, rule: Rule, cases: Cases, each: Scored, resamples: Resamples
    ) -> tuple[Any, ...]:
        alert = rule.alerts(cases)
        positive = each.target == self.positive
        test = each.split == "test"
        threshold = (
            rule.threshold if rule.most is None else rule.priority(cases)[alert].min(initial=NEVER)
        )
        saving = [math.nan] * 3
        if self.study.costs:
            saved = alert * self.stakes.savings(each.rows, positive)
            saving[0] = saved.sum()
            if test:
                saving[1:] = resamples.interval(resamples.totals(saved))[1:]
        return (
            math.inf if threshold == NEVER else round(float(threshold), 300),
            *outcomes(positive, alert),
            *(rule.volume(np.unique(cases.days, return_counts=True)[1]) if test else (None, None)),
            *saving,
            "" if alert.any() else rule.why_silent(cases),
        )

    def _capacity_table(self, trials: Iterable[tuple[Policy, Scored, Scored]]) -> pd.DataFrame:
        """Test positives caught, and money saved, as more rows are reviewed from the top."""
        frames = {}
        for policy, _, test in trials:
            if policy.rules and test.condition == "base":
                cases, positive = self._cases(policy, test), test.target == self.positive
                saved = (
                    self.stakes.savings(test.rows, positive)
                    if self.study.costs
                    else np.nan * positive
                )
                flat = np.zeros(len(saved))
                for name, by, worth in (
                    (test.model, cases.scores, cases.savings),
                    ("random", flat, flat),
                ):
                    frames[name] = pd.DataFrame(
                        {"model": name, "share": SHARES, "reviewed": SHARES * len(saved)}
                        | {"caught": _gathered(positive, by), "saving": _gathered(saved, worth)}
                    )
        empty = pd.DataFrame(columns=["model", "share", "reviewed", "caught", "saving"])
        return pd.concat(frames.values()) if frames else empty


def outcomes(positive: Flags, alert: Flags) -> tuple[float, ...]:
    tn, fp, fn, tp = map(int, np.bincount(2 * positive + alert, minlength=4))
    rates = ratio(np.array([tp, tp, 2 * tp]), np.array([tp + fp, tp + fn, 2 * tp + fp + fn]))
    return tp + fp, tp, fp, fn, tn, *rates, (tp + tn) / len(alert)


def _gathered(values: Floats, priority: Floats) -> Floats:
    """The sum of the values in each top share of the rows. A tie that is cut gives its average."""
    _, which, counts = np.unique(-priority, return_inverse=True, return_counts=True)
    rows, sums = (np.append(0, each.cumsum()) for each in (counts, np.bincount(which, values)))
    return np.interp(SHARES * len(values), rows, sums)
