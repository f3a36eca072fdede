"""From a new file's probabilities to its alerts, and to the order in which to review them."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats
from treetrial.data.checks import Checks
from treetrial.tasks.classification.costs import ReviewCosts, complete_losses
from treetrial.tasks.classification.rules import Candidates, Rule
from treetrial.tasks.classification.thresholds import Policy
from treetrial.tasks.decision import Batch, Decision, ServedRun


class Calibrated(Decision):
    def __init__(self, served: ServedRun, policy: Policy) -> None:
        super().__init__(served)
        self._policy = policy

    def calibrated(self, predicted: Floats) -> Floats:
        return self._policy.calibrator(predicted)


class ReviewQueue(Calibrated):
    """Applies the study's rule to one batch after another. With no rule, every row is to be reviewed."""

    def __init__(self, served: ServedRun, policy: Policy) -> None:
        super().__init__(served, policy)
        self._sizes = Counter[int]()  # of the whole file's days, if it was surveyed
        self.rule = policy.rules.get(self.study.main_rule or "", Rule())
        self.needs_survey = self.rule.most is not None
        self._leaders, self._days, self._alerts = Candidates.joined([]), Counter[int](), 0

    def _candidates(self, batch: Batch, checks: Checks) -> Candidates:
        table, study, classes = batch.table, self.study, self.served.classes
        assert classes and classes.positive is not None
        losses = None
        if study.loss_column:
            losses = complete_losses(table[study.loss_column], self.served.usual_loss, checks)
        costs = ReviewCosts.of(table.index, table.get(study.time), losses, study)
        rows = table.index.to_numpy()
        return self._policy.candidates(rows, batch.predicted, classes.positive, costs)

    def survey(self, batches: Iterable[Batch]) -> None:
        """A count of alerts is for the whole file, so its highest rows must be known first."""
        for batch in batches:
            candidates = self._candidates(batch, Checks(""))
            self._leaders = self.rule.leaders(Candidates.joined([self._leaders, candidates]))
            self._sizes.update(_day_sizes(candidates))

    def _unearned(
        self, batch: Batch, candidates: Candidates, alert: Flags, checks: Checks
    ) -> Flags:
        """The rows that are within the count only because their file or day is short."""
        sizes = pd.Series(self._sizes or _day_sizes(candidates)).loc[candidates.days].to_numpy()
        if not (short := alert & (sizes < self.rule.whole_batch)).any():
            return short
        assert self.served.classes
        positive = self.served.classes.positive
        base_rate = self.served.baseline().predict(batch.inputs)[0, positive]
        checks.note(
            "short_batch",
            "",
            f"A count of {self.rule.most:,} needs a whole batch. In a "
            f"{'day' if self.rule.daily else 'file'} of under {self.rule.whole_batch:,} rows, a row "
            f"alerts only if its probability is also above the base rate, {base_rate:.3g}. To score "
            "a few rows at a time, set 'capacity' to a share",
        )
        return short & (self.calibrated(batch.predicted)[:, positive] <= base_rate)

    def decide(self, batch: Batch, checks: Checks) -> tuple[pd.DataFrame, pd.DataFrame]:
        candidates, added = self._candidates(batch, checks), batch.table[[]]
        alert = self.rule.alerts(candidates, self._leaders if len(self._leaders.days) else None)
        times = batch.table.get(self.study.time) if self.rule.daily else None
        if times is not None:
            alert &= times.notna().to_numpy()
            undated = times[times.isna()]
            checks.note_rows("undated", undated, "had no time, and so no place in any day's queue")
        elif self.rule.daily:
            message = "The time column is missing; the file counts as one day"
            checks.note("missing_column", self.study.time, message)
        unearned = self._unearned(batch, candidates, alert, checks)
        alert &= ~unearned
        if self.study.costs:
            added["expected_saving"] = candidates.savings
        if self.study.main_rule:
            added["score"], added["alert"] = candidates.scores, alert.astype(int)
        self._days.update(_day_sizes(candidates))
        self._alerts += int(alert.sum())
        self._silence = self.rule.why_silent(candidates)
        if unearned.any():
            self._silence = "no row within the count is above the base rate"
        priority = -self.rule.priority(candidates)
        places = pd.DataFrame({"day": candidates.days, "priority": priority}, added.index)
        if times is not None:
            places["time"] = times
        return added, places[alert]

    def report(self, checks: Checks) -> None:
        if name := self.study.main_rule:
            low, high = self.rule.volume(np.array(list(self._days.values())))
            span = f"{low:,} to {high:,}" if low < high else f"up to {high:,}"
            found = f"{self._alerts:,} ({self._alerts / self._days.total():.1%}) by the {name} rule"
            why = f". There are none because {self._silence}" * (not self._alerts)
            checks.note("alerts", "", f"{found}; rows like the study's would give {span}{why}")


def _day_sizes(candidates: Candidates) -> dict[int, int]:
    return pd.Series(candidates.days).value_counts().to_dict()
