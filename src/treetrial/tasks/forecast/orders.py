"""How much to order: up to a quantile of the total demand until the next order can arrive."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, ratio
from treetrial.config.sections import Orders
from treetrial.tasks.forecast.quantiles import ResidualQuantiles, latest

OUTCOMES = ["policy", "service", "covered", "fill_rate", "stock_held", "lost", "left_over", "cost"]


def cover_totals(rows: pd.DataFrame, cover: int) -> pd.DataFrame:
    """A row for each series and origin, with the demand over the periods that its order must cover."""
    rows = rows[rows["lead"] <= cover]
    groups = rows.assign(unit=rows["unit"] ** 2).groupby(["series", "origin"], sort=False)
    amounts = [name for name in ("target", "predicted", "unit") if name in rows]
    totals = groups[amounts].sum(min_count=1)
    # A launch's errors do not cancel: its level is wrong in every period alike.
    together = groups["unit"].size().where(groups["age"].max() == 0, 1)
    unit, ceiling = np.sqrt(totals["unit"] * together), groups["ceiling"].max()
    return totals.assign(unit=unit, lead=cover, floor=0.0, ceiling=ceiling).reset_index()


def _whole_covers(rows: pd.DataFrame, cover: int) -> pd.DataFrame:
    """An origin near the end of its window forecasts only the first few periods."""
    leads = rows[rows["lead"] <= cover].groupby("origin")["lead"].nunique()
    return cover_totals(rows[rows["origin"].isin(leads.index[leads >= leads.mode().max()])], cover)


def total_errors(backtests: pd.DataFrame, orders: Orders) -> ResidualQuantiles:
    return ResidualQuantiles.of(latest(_whole_covers(backtests, orders.cover)), [orders.level])


def order_sizes(wanted: Floats, position: Floats, pack: Floats | float) -> Floats:
    """Enough whole packs to bring the stock on hand and on order up to what is wanted."""
    short, size = np.nan_to_num(wanted - position).clip(0), np.where(pack > 0, pack, 1)
    # Rounding in the subtraction must not cost a whole pack.
    return np.where(pack > 0, np.ceil(short / size - 1e-9) * size + 0.0, short)


def replay(demand: Floats, wanted: Floats, packs: Floats, orders: Orders) -> tuple[Floats, Floats]:
    """The sales lost in each period, and the stock at its end. Each series starts fully stocked.

    `demand` is series by period, and `wanted` series by review. Unmet demand does not come back.
    """
    lost, held = np.zeros((2, *demand.shape))
    arriving = np.zeros((len(demand), demand.shape[1] + orders.cover))
    stock = order_sizes(wanted[:, 0], np.zeros(len(demand)), packs)
    for period in range(demand.shape[1]):
        review, between = divmod(period, orders.review)
        if not between and review < wanted.shape[1]:
            position = stock + arriving[:, period : period + orders.lead_time].sum(axis=1)
            arriving[:, period + orders.lead_time] = order_sizes(wanted[:, review], position, packs)
        stock += arriving[:, period]
        lost[:, period] = (demand[:, period] - stock).clip(0)
        held[:, period] = stock = (stock - demand[:, period]).clip(0)
    return lost, held


def evaluate_orders(
    backtests: pd.DataFrame, test: pd.DataFrame, packs: pd.Series, orders: Orders
) -> pd.DataFrame:
    """The test period, lived through with quantile orders and with orders of the mean forecast."""
    review, start = orders.review, test["origin"].min()
    covered_in_full = test["origin"] + orders.cover <= test["period"].max()
    at_review = (test["origin"] - start) % review == 0
    totals = cover_totals(test[covered_in_full & at_review], orders.cover)
    if totals.empty:
        return pd.DataFrame(columns=OUTCOMES)
    series = pd.Index(test["series"].unique())
    turn = ((totals["origin"] - start) // review).to_numpy()
    cell, turns = (series.get_indexer(totals["series"]), turn), turn.max() + 1
    demand = np.zeros((len(series), test["period"].max() - start))
    places = series.get_indexer(test["series"]), test["period"] - start - 1
    demand[places] = test["target"].clip(lower=0)
    quantile = total_errors(backtests, orders)(totals)[:, 0]
    levels = {"quantile": quantile, "mean": totals["predicted"].to_numpy()}
    rows = []
    for policy, level in levels.items():
        wanted = np.full((len(series), turns), np.nan)
        wanted[cell] = level
        # Each order answers for the review period that begins when it arrives.
        periods = slice(orders.lead_time, orders.lead_time + turns * review)
        asked, lost, held = (
            each[:, periods].reshape(len(series), turns, review)[cell]
            for each in (demand, *replay(demand, wanted, packs[series].to_numpy(), orders))
        )
        short, left = lost.sum(), held[:, -1].sum()
        cost = np.nan
        if orders.shortage and orders.overstock:
            cost = short * orders.shortage + left * orders.overstock
        service, covered = (lost.sum(axis=1) < 1e-9).mean(), (totals["target"] <= level).mean()
        fill_rate = 1 - ratio(short, asked.sum())
        rows.append((policy, service, covered, fill_rate, held.mean(), short, left, cost))
    return pd.DataFrame(rows, columns=OUTCOMES)
