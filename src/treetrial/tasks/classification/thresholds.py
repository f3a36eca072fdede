"""Which rows raise an alert? Rules are set on validation rows, and then frozen."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.config.study import DecisionSettings
from treetrial.errors import InputError
from treetrial.evaluation.predictions import Predictions, for_calibration
from treetrial.features.dataset import Dataset
from treetrial.tasks.classification.calibration import Calibrator, calibrate
from treetrial.tasks.classification.costs import NEEDS_POSITIVE, ReviewCosts
from treetrial.tasks.classification.rules import Candidates, Rule, choose_rules


@dataclass(frozen=True)
class Policy:
    """How one model's predictions become probabilities and alerts."""

    calibrator: Calibrator
    rules: dict[str, Rule]

    def candidates(
        self, rows: Ints, predicted: Floats, positive: int, costs: ReviewCosts
    ) -> Candidates:
        chances = self.calibrator(predicted)[:, positive]
        return costs.candidates(rows, predicted[:, positive], chances)


@dataclass(frozen=True)
class ThresholdSelector:
    study: DecisionSettings
    positive: int | None
    costs: ReviewCosts
    in_time: bool
    duplicates: pd.Series | None = None  # a number shared by rows with the same features

    @classmethod
    def of(cls, study: DecisionSettings, dataset: Dataset, losses: pd.Series | None) -> Self:
        positive, times = dataset.positive, dataset.metadata.time
        if study.main_rule and positive is None:
            raise InputError(NEEDS_POSITIVE)
        costs = ReviewCosts.of(dataset.table.index, times, losses, study)
        return cls(study, positive, costs, times is not None, dataset.metadata.duplicates)

    def policy_of(self, splits: dict[str, Predictions]) -> Policy:
        return self.policy(for_calibration(splits, self.in_time), splits["valid"])

    def policy(self, held_out: Predictions, valid: Predictions) -> Policy:
        """Probabilities are calibrated on the first rows, and rules are set on the second."""
        learnt = held_out.target, held_out.predicted, held_out.weights
        plain = Policy(calibrate(self.study.calibration, *learnt), {})
        if self.positive is None:
            return plain
        candidates = self.candidates(plain, valid)
        rules = choose_rules(self.study, candidates, valid.target == self.positive)
        if self._with_ties(valid) is not valid:
            rules = {
                name: rule if name in ("fixed", "cost") else rule.loosened(candidates)
                for name, rule in rules.items()
            }
        return Policy(plain.calibrator, rules)

    def _with_ties(self, each: Predictions) -> Predictions:
        """Identical rows in different folds score apart, but the model in use will tie them."""
        if self.duplicates is None:
            return each
        groups = pd.DataFrame(each.predicted).groupby(self.duplicates.loc[each.rows].to_numpy())
        if groups.min().equals(groups.max()):
            return each
        return replace(each, predicted=groups.transform("mean").to_numpy())

    def candidates(self, policy: Policy, each: Predictions) -> Candidates:
        assert self.positive is not None
        predicted = self._with_ties(each).predicted
        return policy.candidates(each.rows, predicted, self.positive, self.costs)
