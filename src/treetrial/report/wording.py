"""The answer of a study, in plain words."""

from typing import Any

import pandas as pd

from treetrial.config.sections import Orders
from treetrial.errors import listing
from treetrial.evaluation.metrics.registry import METRICS
from treetrial.evaluation.results import Results
from treetrial.experiments.registry import Study
from treetrial.models.registry import MODELS
from treetrial.report.markdown import cell

RULES = {
    "cost_capacity": "Test alerts by expected saving, within the capacity",
    "cost": "Test alerts wherever a review is expected to pay",
    "capacity": "Test alerts by score, within the capacity",
    "recall": "Test alerts for the target recall",
    "precision": "Test alerts for the target precision",
    "fixed": "Test alerts at a score of 0.5 or more",
}


def metric_label(metric: str) -> str:
    return METRICS[metric].label


def verdict(results: Results) -> list[str]:
    """Which model, by how much, and how sure."""
    winner, baseline = results.best(), results.best("baseline")
    test = results.scores("test")[results.main_metric]
    least = next(model for model in results.ranking if MODELS[model].served) == winner
    lead = f"{winner} is {'best' if least else 'as good as any'} on the validation rows. "
    lead += f"Its test {metric_label(results.main_metric)} is {cell(test[winner])}"
    if winner == baseline or not baseline:
        return [f"{'Nothing beats the baseline: ' * bool(baseline)}{lead}."]
    gap = results.differences("baseline").loc[winner]
    share = abs(gap["value"]) / test[baseline] if test[baseline] else 0
    lead += f", {share:.1%} {'below' if gap['value'] < 0 else 'above'} that of {baseline}, "
    lead += f"the best baseline ({cell(test[baseline])})."
    sure = "The gain is" if results.beats_baseline else "Nothing beats the baseline by"
    limits = f"{cell(gap['low'])} to {cell(gap['high'])}"
    return [lead, f"{sure} more than chance: the 95% interval of the difference is {limits}."]


def advice(results: Results, study: Study) -> list[str]:
    """What to do."""
    winner, lines = results.best(), []
    if len(results.alarms):
        lines.append("Settle the leak alarms first: until then, these scores may be too good.")
    if results.beats_baseline:
        lines.append(f"Use {winner}.")
    else:
        lines.append(
            f"On this evidence the baseline, {results.best('baseline')}, serves as well as any "
            "model. More rows or better columns could change that."
        )
    if study.orders and results.orders.empty:
        lines.append(
            "Orders are untested: the test period is too short, or the data lacks their settings."
        )
    elif study.orders:
        replayed = results.orders.query("model == @winner").set_index("policy")
        own, mean = replayed.loc["quantile"], replayed.loc["mean"]
        lines.append(
            f"Order up to {order_level(study.orders)}. In the test period that filled "
            f"{own['fill_rate']:.1%} of demand, against {mean['fill_rate']:.1%} for ordering the mean"
            + f", at a cost of {cell(float(own['cost']))} against {cell(float(mean['cost']))}"
            * bool(study.orders.shortage)
            + "."
        )
    alerts = results.test_alerts(study.main_rule or "")
    alerts = alerts.query("condition == 'base' and model == @winner")
    return lines + [_on_alerts(each, study) for each in alerts.itertuples()]


def order_level(orders: Orders) -> str:
    return f"the {orders.level:.0%} quantile" if orders.level else "each series' own quantile"


def _on_alerts(outcome: Any, study: Study) -> str:
    if not outcome.alerts:
        return f"With {outcome.model}, the {study.main_rule} rule raises no alert: {outcome.note}."
    rule, limit = str(study.main_rule), study.capacity
    measure = "expected saving" if rule.startswith("cost") else "score"
    rows = f"the rows whose {measure} is {outcome.threshold:.3g} or more"
    if rule.endswith("capacity") and limit and not limit.share:
        daily = " a day" * bool(limit.per_day)
        rows = f"up to {limit.per_day or limit.count:,} rows{daily}, by {measure}"
    text = (
        f"With {outcome.model}, review {rows}. On the test rows that is {outcome.alerts:,} alerts, "
        f"which catch {outcome.tp:,} of the {outcome.tp + outcome.fn:,} positives"
    )
    if study.costs:
        limits = f"{cell(outcome.saving_low)} to {cell(outcome.saving_high)}"
        text += f" and save {cell(outcome.saving)} (95% interval {limits})"
    volume = f"{outcome.expected_low:,.0f} to {outcome.expected_high:,.0f}"
    return f"{text}. Expect {volume} alerts among as many new rows."


def ties(results: Results, costs: pd.DataFrame) -> list[str]:
    """Which models the test rows cannot tell from the winner, and the cheapest of them."""
    gaps = results.differences("leader")
    compared = [name for name in results.contenders if name in gaps.index]
    tied = [name for name in compared if gaps["low"][name] <= 0 <= gaps["high"][name]]
    if not tied:
        return []
    seconds = costs.set_index("model")["fit_seconds"][[results.best(), *tied]]
    return [
        f"{results.best()} cannot be told apart from {listing(tied)}.",
        f"The cheapest of these to fit is {seconds.idxmin()} ({seconds.min():.2g} s).",
    ]


def on_combining(results: Results) -> str:
    single = results.best("ours", "library", "baseline")
    test = results.scores("test")[results.main_metric]
    winner = results.best()
    best = winner if MODELS[str(winner)].kind == "ensemble" else results.best("ensemble")
    change = test[best] / test[single] - 1 if test[single] else 0
    helped = results.sign * change < 0
    return (
        f"Combining {'helped' if helped else 'did not help'} on the test rows: the {best}'s "
        f"{metric_label(results.main_metric)} is {abs(change):.1%} {'below' if change < 0 else 'above'} "
        f"that of {single}, the best single model on the validation rows."
    )


def count_statuses(judged: pd.DataFrame) -> str:
    return ", ".join(f"{count} {name}" for name, count in judged["status"].value_counts().items())
