"""The report's sections on whom to review, and on whether the probabilities can be believed."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from treetrial.evaluation.results import Results
from treetrial.experiments.registry import Study
from treetrial.report.drawing import COLOURS, Section, plot
from treetrial.report.table_cells import with_intervals
from treetrial.report.wording import RULES

SHOWN = ["threshold", "alerts", "tp", "fp", "fn", "precision", "recall"]


def queue_sections(results: Results, study: Study) -> Iterator[Section]:
    if len(results.decisions):
        yield _decisions(results, study)
    if len(results.calibration):
        yield _calibration(results, study)


def _decisions(results: Results, study: Study) -> Section:
    winner = str(results.best())
    test = results.decisions.query("split == 'test'")
    own = test.query("model == @winner and condition == 'base'")
    draw = partial(_against_capacity, results, study)
    caption = "Test rows, reviewed from the highest score down."
    plots = [plot("Caught against capacity", caption, partial(draw, "caught"))]
    if study.costs:
        caption = "Test rows, reviewed from the highest expected saving down."
        plots.append(plot("Saved against capacity", caption, partial(draw, "saving")))
    text = (
        f"What each rule does with {winner} on the test rows. Rules are set on the validation rows. "
        "Beside the alerts is the range that those rows led one to expect."
    )
    by_rule = test.groupby("rule", sort=False)
    folded = {RULES[rule]: _alerts(rows, ["model", "condition"]) for rule, rows in by_rule}
    return Section("Decisions", text, plots, _alerts(own, ["rule"]), folded)


def _alerts(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    table = rows[keys + SHOWN].copy()
    counts = rows.astype({"expected_low": int, "expected_high": int})
    table["alerts"] = with_intervals(counts, "alerts", "expected_low", "expected_high")
    if rows["saving"].notna().any():
        table["saving"] = with_intervals(rows, "saving", "saving_low", "saving_high")
    return table.assign(note=rows["note"]) if rows["note"].any() else table


def _against_capacity(results: Results, study: Study, what: str, axes: Any) -> None:
    curves = dict(list(results.capacity.groupby("model")))
    alerts = results.test_alerts(study.main_rule or "").query("condition == 'base'")
    used = alerts.set_index("model")["alerts"].get(results.best())
    rows = curves["random"]["reviewed"].max()
    limit = min(rows, max(3 * used, rows / 20)) if used else rows
    for name in dict.fromkeys([results.best(), *study.benchmarks, "random"]):
        if name in curves:
            points = curves[name][curves[name]["reviewed"] <= limit]
            style = {"color": "0.5", "linestyle": ":"} if name == "random" else {}
            axes.plot(points["reviewed"], points[what], label=name, linewidth=1.4, **style)
    if used:
        axes.axvline(used, color="0.8", linewidth=1, zorder=0, label="alerts raised")
    label = "positives caught" if what == "caught" else "money saved"
    axes.set(xlabel="rows reviewed", ylabel=label)
    axes.legend()


def _calibration(results: Results, study: Study) -> Section:
    winner = str(results.best())
    bins = results.reliability.query("model == @winner")
    caption = f"Test rows in bins, by {winner}. On the diagonal, a probability means what it says."
    plots = [
        plot(f"Reliability, {condition}", caption, partial(_reliability, rows))
        for condition, rows in bins.groupby("condition", sort=False)
    ]
    text = "Each method is learnt on held-out rows and judged on the test rows. "
    text += f"treetrial predict uses: {study.calibration}."
    own = results.calibration.query("model == @winner").drop(columns="model")
    return Section("Calibration", text, plots, own, {"Every model": results.calibration})


def _reliability(bins: pd.DataFrame, axes: Any) -> None:
    axes.axline((0, 0), slope=1, color="0.6", linestyle=":")
    by_method = bins.groupby("method", sort=False)
    for (method, own), colour, marker in zip(by_method, COLOURS, "os^", strict=False):
        style = {"color": colour, "marker": marker, "fillstyle": "none", "linewidth": 1}
        axes.plot(own["mean_predicted"], own["actual_rate"], label=method, **style)
    axes.set(xlabel="predicted probability", ylabel="actual rate")
    axes.legend()
