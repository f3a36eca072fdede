"""The report's sections on backtests, quantiles, stock-outs, totals and orders."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from treetrial.evaluation.results import Results
from treetrial.experiments.registry import Study
from treetrial.report.drawing import Section, plot
from treetrial.report.wording import metric_label, order_level


def forecast_sections(results: Results, stockouts: pd.DataFrame, study: Study) -> Iterator[Section]:
    if results.backtests.empty:
        return
    winner = results.best()
    if len(results.orders) and study.orders:
        text = (
            f"The test period, replayed with {winner}. Each order brings stock up to "
            f"{order_level(study.orders)}, or to the mean, of the demand over its lead time and "
            "review period. Service is the share of review periods with no "
            "shortage; covered, the share in which demand stayed within that level."
        )
        own = results.orders.query("model == @winner").drop(columns="model").dropna(axis="columns")
        folded = {"Every model": results.orders.dropna(axis="columns")}
        if len(groups := results.service.query("model == @winner")):
            folded = {"By service level and lead time": groups.drop(columns="model")} | folded
        yield Section("Orders", text, [], own, folded)
    if len(results.totals):
        yield _totals(results.totals.query("model == @winner").drop(columns="model"), study)
    yield _backtests(results, study)
    yield Section(
        "Quantiles",
        f"From the backtest errors of {winner}, judged on the test rows. Coverage is the share of "
        "rows at or below the quantile; where many rows are zero, the quantile should lie between "
        "that and the share strictly below.",
        [],
        results.quantiles.query("model == @winner").drop(columns="model"),
        {"Every model": results.quantiles},
    )
    if len(stockouts):
        rows = stockouts.query("metric in ['rmse', 'bias']")
        keys = ["split", "against", "method"]
        table = rows.pivot(index=keys, columns="metric", values="value").reset_index()
        yield Section(
            "Stock-outs",
            "One model, with each treatment of the periods that ran out. Sales understate demand, "
            "so against them, and against the periods in stock, a true forecast looks too high.",
            [],
            table.query("split == 'valid'").drop(columns="split"),
            {"On the test rows": table.query("split == 'test'").drop(columns="split")},
        )


def _totals(table: pd.DataFrame, study: Study) -> Section:
    served = table[table["served"] == 1]
    how = "Totals are plain sums, since no other method was clearly better in the backtests."
    if (method := served["method"].iloc[0]) != "bottom_up":
        how = f"The backtests support {method}, which moves each series towards its totals' forecasts."
    text = (
        f"{how} The table gives the error at each level on the test rows. Band is the share of totals "
        f"between the {study.quantiles[0]:.0%} and {study.quantiles[-1]:.0%} quantiles."
    )
    folded = {"Every method": table.drop(columns="band")}
    return Section("Totals", text, [], served.drop(columns=["method", "served"]), folded)


def _backtests(results: Results, study: Study) -> Section:
    main = results.main_metric
    rows = results.backtests[results.backtests["metric"] == main]
    rounds = rows.drop_duplicates("round").sort_values("round")
    table = rows.pivot(index="model", columns="round", values="value").loc[results.ranking]
    shown = list(dict.fromkeys([results.best(), results.best("baseline"), *study.benchmarks]))
    leads = results.segments.query("column == '(horizon)' and model in @shown")
    caption = "On the test rows. Where origins are a week apart, each lead is also one weekday."
    plots = []
    if leads["level"].nunique() > 1:
        for title, metric in ("Error", main), ("Bias", "bias"):
            draw = partial(_by_lead, leads[leads["metric"] == metric], shown)
            plots.append(plot(f"{title} by horizon", caption, draw))
    text = f"{metric_label(main)} in each round. The last is the test, which no choice has seen."
    folded = {"The rounds": rounds[["round", "split", "first", "last", "rows"]]}
    return Section("Backtests", text, plots, table.add_prefix("round ").reset_index(), folded)


def _by_lead(rows: pd.DataFrame, models: list[Any], axes: Any) -> None:
    for model in models:
        own = rows[rows["model"] == model]
        leads = [int(level.split()[0]) for level in own["level"]]
        axes.plot(leads, own["value"], marker="o", markersize=4, linewidth=1.4, label=model)
    axes.set(xlabel="periods ahead", ylabel=metric_label(rows["metric"].iloc[0]))
    axes.legend()
