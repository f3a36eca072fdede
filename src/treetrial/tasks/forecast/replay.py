"""The test period, lived through with quantile orders and with orders of the mean forecast."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, ratio
from treetrial.config.sections import Orders
from treetrial.tasks.forecast.orders import CoverQuantiles, cover_totals, order_sizes

OUTCOMES = ["policy", "service", "covered", "fill_rate", "stock_held", "lost", "left_over", "cost"]
GROUPS = ["setting", "value", "series", "target", "service", "covered", "fill_rate"]


def replay(demand: Floats, wanted: Floats, settings: pd.DataFrame) -> tuple[Floats, Floats]:
    """The sales lost in each period, and the stock at its end. Each series starts fully stocked.

    Both arrays are series by period, and `wanted` is missing between reviews. Unmet demand is lost.
    """
    lead_time, series = settings["lead_time"].to_numpy(int), np.arange(len(demand))
    sizes = settings["pack"].to_numpy(), settings["minimum"].to_numpy()
    lost, held = np.zeros((2, *demand.shape))
    arriving = np.zeros((len(demand), demand.shape[1] + lead_time.max()))
    stock = order_sizes(wanted[:, 0], np.zeros(len(demand)), *sizes)
    for period in range(demand.shape[1]):
        position = stock + arriving[:, period : period + lead_time.max()].sum(axis=1)
        arriving[series, period + lead_time] = order_sizes(wanted[:, period], position, *sizes)
        stock += arriving[:, period]
        lost[:, period] = (demand[:, period] - stock).clip(0)
        held[:, period] = stock = (stock - demand[:, period]).clip(0)
    return lost, held


def replayed_orders(
    backtests: pd.DataFrame, test: pd.DataFrame, settings: pd.DataFrame, orders: Orders
) -> pd.DataFrame:
    """A row for each policy and order, with what became of it. `settings` are by series."""
    start, end = test["origin"].min(), test["period"].max()
    test = test[test["series"].isin(settings.index) & test.get("sampled", True)]
    own = settings.loc[test["series"], ["cover", "review"]].set_axis(test.index)
    placed = (test["origin"] + own["cover"] <= end) & (
        (test["origin"] - start) % own["review"] == 0
    )
    if (totals := cover_totals(test[placed], own["cover"][placed])).empty:
        return pd.DataFrame()
    demand = np.zeros((len(settings), end - start))
    places = settings.index.get_indexer(test["series"]), test["period"] - start - 1
    demand[places] = test["target"].clip(lower=0)
    series, period = settings.index.get_indexer(totals["series"]), totals["origin"] - start
    own = settings.iloc[series].reset_index()
    # Each order answers for the review period that begins when it arrives.
    first, last = (period + own[name].astype(int) for name in ("lead_time", "cover"))

    def during(values: Floats) -> Floats:
        running = np.pad(values, [(0, 0), (1, 0)]).cumsum(axis=1)
        return running[series, last] - running[series, first]

    quantile = CoverQuantiles.of(backtests, orders, own["cover"])(totals, own["service"].to_numpy())
    parts = []
    for policy, level in {"quantile": quantile, "mean": totals["predicted"].to_numpy()}.items():
        wanted = np.full(demand.shape, np.nan)
        wanted[series, period] = level
        lost, held = replay(demand, wanted, settings)
        outcomes = {
            "served": during(lost > 1e-9) == 0,
            "covered": totals["target"] <= level,
            "asked": during(demand),
            "lost": during(lost),
            "held": during(held),
            "left": held[series, last - 1],
        }
        parts.append(own.assign(policy=policy, **outcomes))
    return pd.concat(parts, ignore_index=True)


def _rates(orders: pd.DataFrame) -> list[float]:
    fill_rate = 1 - ratio(orders["lost"].sum(), orders["asked"].sum())
    return [orders["served"].mean(), orders["covered"].mean(), fill_rate]


def outcomes_table(replayed: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for policy, own in replayed.groupby("policy", sort=False) if len(replayed) else ():
        cost = own.eval("lost * shortage + left * overstock").sum(min_count=1)
        stock = own["held"].sum() / own["review"].sum()
        rows.append((policy, *_rates(own), stock, own["lost"].sum(), own["left"].sum(), cost))
    return pd.DataFrame(rows, columns=OUTCOMES)


def service_table(replayed: pd.DataFrame) -> pd.DataFrame:
    """Whether each group of series got its own service level, where their settings differ."""
    rows = []
    for name in ("service", "lead_time", "review") if len(replayed) else ():
        own = replayed[replayed["policy"] == "quantile"]
        if len(groups := own.groupby(own[name].round(2))) > 1:
            rows += [
                (name, value, each["series"].nunique(), each["service"].mean(), *_rates(each))
                for value, each in groups
            ]
    return pd.DataFrame(rows, columns=GROUPS)
