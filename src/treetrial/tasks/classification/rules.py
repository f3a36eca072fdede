"""Rules that say which rows to review. Tied rows alert together or not at all."""

import math
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import betaln, gammaln

from treetrial.arrays import Flags, Floats, Ints
from treetrial.config.study import DecisionSettings
from treetrial.evaluation.metrics.ranking import counts_at_each_score

FIXED_THRESHOLD = 0.5
NEVER = 1e300  # A threshold that nothing reaches, and that JSON can hold.
COARSE = "the scores are too coarse: the top tie alone is over capacity"


@dataclass(frozen=True)
class Candidates:
    """All that a rule may see of some rows. It has no labels."""

    scores: Floats
    savings: Floats  # expected from a review
    days: Ints

    @classmethod
    def joined(cls, parts: list[Candidates]) -> Candidates:
        columns = ([getattr(each, key.name) for each in parts] for key in fields(cls))
        return cls(*(np.concatenate([np.empty(0, int), *column]) for column in columns))


@dataclass(frozen=True)
class Rule:
    threshold: float = -NEVER
    by_saving: bool = False
    most: int | None = None  # in a batch of rows, or in each day
    daily: bool = False
    obstacle: str = COARSE  # why its limit might leave no alert at all
    # How many rows reached the threshold when it was set, and of how many.
    seen: tuple[int, int] = 0, 0
    batches: int = 1  # that those rows made: their days, for a daily count

    def priority(self, candidates: Candidates) -> Floats:
        return candidates.savings if self.by_saving else candidates.scores

    def _ranked(self, candidates: Candidates) -> pd.DataFrame:
        """Each row's batch, its priority, and the number of rows before it in that batch."""
        batches = candidates.days * self.daily
        rows = pd.DataFrame({"batch": batches, "priority": self.priority(candidates)})
        rows = rows.sort_values("priority", ascending=False)
        return rows.assign(place=rows.groupby("batch").cumcount())

    def leaders(self, candidates: Candidates) -> Candidates:
        """The rows that could alert within the count, and the first that could not."""
        kept = self._ranked(candidates).query("place <= @self.most").index
        return Candidates(candidates.scores[kept], candidates.savings[kept], candidates.days[kept])

    def alerts(self, candidates: Candidates, rivals: Candidates | None = None) -> Flags:
        """`rivals` are all the rows that share the count, or their leaders; by default, these rows."""
        priority = self.priority(candidates)
        if self.most is None:
            return priority >= self.threshold
        ranked = self._ranked(rivals or candidates)
        first_out = ranked.query("place == @self.most").set_index("batch")["priority"]
        bar = first_out.reindex(candidates.days * self.daily, fill_value=-np.inf).to_numpy()
        return (priority >= self.threshold) & (priority > bar)

    def why_silent(self, candidates: Candidates) -> str:
        if self.by_saving and candidates.savings.max() <= 0:
            return "no review is expected to pay"
        limited = self.threshold == NEVER or self.most is not None
        return self.obstacle if limited else "no row reaches the threshold"

    def loosened(self, candidates: Candidates) -> Self:
        """Halfway down to the next row, for a model whose scores will differ a little from these."""
        priority = self.priority(candidates)
        if abs(self.threshold) == NEVER or self.threshold not in priority:
            return self
        below = priority[priority < self.threshold].max(initial=0)
        return replace(self, threshold=float(self.threshold + below) / 2)

    def met(self, candidates: Candidates) -> Self:
        reached = int((self.priority(candidates) >= self.threshold).sum())
        batches = len(np.unique(candidates.days * self.daily))
        return replace(self, seen=(reached, len(candidates.days)), batches=batches)

    @property
    def whole_batch(self) -> int:
        """The fewest rows among which a place in the count says that a row is worth a review.

        That is half the usual batch, and twice the count. A saving needs no rivals to be judged by.
        """
        if self.most is None or self.by_saving:
            return 0
        return max(self.seen[1] // self.batches // 2, 2 * self.most)

    def volume(self, days: Ints) -> tuple[int, int]:
        """A 95% range for the alerts in days of so many rows, if those are like the rows seen."""
        rows = int(days.sum())
        room = int(np.minimum(days if self.daily else rows, self.most or rows).sum())
        if abs(self.threshold) == NEVER:
            return (room, room) if self.threshold < 0 else (0, 0)
        # Beta-binomial, from Jeffreys' prior: the rate is uncertain, and so is the draw.
        k = np.arange(0, rows + 1, 1 + rows // 100_000)
        hits = self.seen[0] + 0.5
        misses = self.seen[1] - self.seen[0] + 0.5
        logs = betaln(k + hits, rows - k + misses) - gammaln(k + 1) - gammaln(rows - k + 1)
        mass = np.exp(logs - logs.max()).cumsum()
        low, high = np.minimum(k[np.searchsorted(mass / mass[-1], [0.025, 0.975])], room).tolist()
        return low, high


def places(share: float, rows: int) -> int:
    # As written, not as stored: 0.29 of 100 rows is 29.
    return math.floor(Fraction(str(share)) * rows)


def capacity_threshold(scores: Floats, share: float) -> float:
    """The lowest score that alerts on at most this share of rows."""
    distinct, counts = np.unique(scores, return_counts=True)
    fitting = distinct[::-1][counts[::-1].cumsum() <= places(share, len(scores))]
    return float(fitting[-1]) if len(fitting) else NEVER


def _running_counts(scores: Floats, positive: Flags) -> tuple[Floats, Floats, Floats]:
    distinct, positives, negatives = counts_at_each_score(positive, scores)
    return distinct, positives.cumsum(), (positives + negatives).cumsum()


def recall_threshold(scores: Floats, positive: Flags, recall: float) -> float:
    """The highest score that catches at least this share of the positives."""
    distinct, found, _ = _running_counts(scores, positive)
    return float(distinct[np.argmax(found / max(found[-1], 1) >= recall)])


def precision_threshold(scores: Floats, positive: Flags, precision: float) -> float:
    """The lowest score at which at least this share of alerts is right."""
    distinct, found, alerts = _running_counts(scores, positive)
    return float(distinct[found / alerts >= precision].min(initial=NEVER))


def choose_rules(
    study: DecisionSettings, candidates: Candidates, positive: Flags
) -> dict[str, Rule]:
    """Every rule that the study asks for, from rows that the model did not learn from."""
    rules = {"fixed": Rule(FIXED_THRESHOLD)}
    if study.capacity:
        rules["capacity"] = _within_capacity(Rule(), study, candidates)
    if study.recall:
        rules["recall"] = Rule(recall_threshold(candidates.scores, positive, study.recall))
    if study.precision:
        threshold = precision_threshold(candidates.scores, positive, study.precision)
        rules["precision"] = Rule(threshold, obstacle="no threshold reaches that precision")
    if study.costs:
        rules["cost"] = Rule(math.ulp(0.0), by_saving=True)
    if study.costs and study.capacity:
        rules["cost_capacity"] = _within_capacity(rules["cost"], study, candidates)
    return {name: rule.met(candidates) for name, rule in rules.items()}


def _within_capacity(rule: Rule, study: DecisionSettings, candidates: Candidates) -> Rule:
    assert study.capacity
    if share := study.capacity.share:
        threshold = capacity_threshold(rule.priority(candidates), share)
        room = places(share, len(candidates.days))
        obstacle = COARSE if room else "the capacity is under one row"
        return replace(rule, threshold=max(rule.threshold, threshold), obstacle=obstacle)
    daily = study.capacity.per_day
    return replace(rule, most=daily or study.capacity.count, daily=bool(daily))
