"""The report's sections on wrong labels."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from treetrial.evaluation.results import Results
from treetrial.report.drawing import Section, plot
from treetrial.report.markdown import cell
from treetrial.report.table_cells import with_intervals
from treetrial.report.wording import metric_label

KINDS = {
    "shock": "Shocks",
    "unit": "Unit errors",
    "duplicate": "Duplicated rows",
    "flip": "Random flips",
    "missed": "Missed positives",
    "segment": "Errors in one segment",
}
LISTED = 15


def label_sections(results: Results, details: dict[str, pd.DataFrame]) -> Iterator[Section]:
    if len(details["sweep"]):
        yield _sweep(results, details["sweep"])
    if len(details["audit"]):
        yield _audit(results, details["audit"], details["audit_effects"])


def _sweep(results: Results, sweep: pd.DataFrame) -> Section:
    metric = "mae" if results.main_metric == "rmse" else results.main_metric
    rows = sweep[sweep["metric"] == metric]
    swept = set(rows["model"])
    model = next((name for name in results.ranking if name in swept), rows["model"].iloc[0])
    # Losses are compared within one model; where there is one loss, models are compared.
    by = "loss" if rows["loss"].nunique() > 1 else "model"
    shown = rows[rows["model"] == model] if by == "loss" else rows
    named = f" of {model}" * (by == "loss")
    largest = shown[~(shown["size"] < shown["size"].max())]
    caption = f"Test {metric_label(metric)}{named}, with 95% intervals over draws."
    kinds = [kind for kind in largest["kind"].unique() if kind in KINDS]
    plots = [plot(KINDS[kind], caption, partial(_damage, largest, kind, by)) for kind in kinds]
    table = rows.assign(value=with_intervals(rows)).drop(columns=["metric", "low", "high"])
    table = table.rename(columns={"value": metric_label(metric)}).dropna(axis="columns", how="all")
    text = "Training labels are spoilt in several ways, and the test labels are left alone."
    if by == "loss":
        text += " Recovered is the share of squared error's damage that another loss undoes."
    folded = {name: own.drop(columns="model") for name, own in table.groupby("model", sort=False)}
    return Section("When labels are wrong", text, plots, folded=folded)


def _damage(rows: pd.DataFrame, kind: str, by: str, axes: Any) -> None:
    for name, own in rows[rows["kind"].isin(["clean", kind])].groupby(by, sort=False):
        own = own.sort_values("rate")
        axes.plot(own["rate"], own["value"], marker="o", markersize=4, linewidth=1.4, label=name)
        low, high = own["low"].fillna(own["value"]), own["high"].fillna(own["value"])
        axes.fill_between(own["rate"], low, high, alpha=0.15, linewidth=0)
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.set(xlabel="share spoilt", ylabel=metric_label(rows["metric"].iloc[0]))
    axes.legend()


def _audit(results: Results, suspects: pd.DataFrame, effects: pd.DataFrame) -> Section:
    main = effects[effects["metric"] == results.main_metric]
    base = main.query("condition == 'base'")
    dirty = suspects.query("condition == 'contaminated' and suspect == 1")
    helped, hurt = [(base["high"] < 0).sum(), (base["low"] > 0).sum()][:: results.sign]
    text = (
        f"The table gives test {metric_label(results.main_metric)} with and without the "
        f"{cell(int(base['dropped'].iloc[0]))} most suspect rows. "
        f"Beyond chance, dropping them helps {helped} and hurts {hurt} of the {len(base)} models. "
        "The data file is not changed; audit.csv lists the rows."
    )
    if len(dirty):
        found = f"{dirty['altered'].sum():,} of the {len(dirty):,} suspects"
        text += f" Under contamination, {found} are rows that were altered."
    table = main.assign(change=with_intervals(main, "change"))
    table = table.drop(columns=["metric", "dropped", "low", "high"])
    top = suspects.query("condition == 'base'")[:LISTED]
    top = top.drop(columns=["condition", "suspect", "altered"])
    return Section("Labels to recheck", text, [], table, {"The most suspect rows": top})
