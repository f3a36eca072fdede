"""From a new file's probabilities to its alerts, and to the order in which to review them."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.experiments.decisions import Policy
from treetrial.experiments.stakes import Stakes, complete_losses
from treetrial.serving.predictor import Predictor
from treetrial.tables.checks import Checks


def triage(
    table: pd.DataFrame, predicted: Floats, policy: Policy, saved: Predictor, checks: Checks
) -> tuple[pd.DataFrame, pd.Index]:
    """The columns that the study's rule adds to the output, and the rows to review, best first."""
    study, added = saved.settings, pd.DataFrame(index=table.index)
    assert saved.classes and saved.classes.positive is not None
    losses = None
    if study.costs and isinstance(study.costs.loss, str):
        losses = complete_losses(table[study.costs.loss], saved.usual_loss, checks)
    stakes = Stakes.of(table.index, table.get(study.time), losses, study)
    cases = policy.cases(table.index.to_numpy(), predicted, saved.classes.positive, stakes)
    if study.costs:
        added["expected_saving"] = cases.savings
    if not study.main_rule:
        return added, table.index[np.argsort(-cases.scores, kind="stable")]
    rule = policy.rules[study.main_rule]
    alert, (low, high) = rule.alerts(cases), rule.volume(cases)
    added["score"], added["alert"] = cases.scores, alert.astype(int)
    span = f"{low:,} to {high:,}" if low < high else f"up to {high:,}"
    checks.note(
        "alerts",
        "",
        f"{alert.sum():,} ({alert.mean():.1%}) by the {study.main_rule} rule; rows like the study's "
        f"would give {span}"
        + f". There are none because {rule.why_silent(cases)}"
        * (not alert.any()),
    )
    order = np.lexsort([-rule.priority(cases), cases.days])
    return added, table.index[order[alert[order]]]
