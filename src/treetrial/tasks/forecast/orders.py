"""How much to order: up to a quantile of the total demand until the next order can arrive."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from treetrial.arrays import Floats
from treetrial.config.sections import Orders
from treetrial.tasks.forecast.quantiles import ResidualQuantiles, latest

# Where a column gives the service level, quantiles are kept at these and interpolated.
LEVELS = ndtr(np.arange(-2.4, 3.5, 0.2)).round(6).tolist()
MOST_COVERS = 12  # kept besides those in use, for lead times that change after the run


def order_settings(series: pd.DataFrame, orders: Orders, whole_units: bool) -> pd.DataFrame:
    """Each series' settings, from the study's numbers and its own columns. A pack of 0 is any amount."""
    given = {key: series.get(each) if isinstance(each, str) else each for key, each in orders}
    settings = pd.DataFrame(given, series.index, dtype=float)
    if not orders.service:
        settings["service"] = settings.eval("shortage / (shortage + overstock)")
    settings = settings.fillna({"pack": float(whole_units), "minimum": 0})
    return settings.assign(cover=settings["lead_time"] + settings["review"])


def wrong_settings(
    settings: pd.DataFrame, orders: Orders, horizon: int
) -> Iterator[tuple[str, pd.Series, str]]:
    """For each rule on a column: its setting, the series that break it, and what to do."""
    whole = settings % 1 == 0
    longest = settings["cover"].max()
    beyond = (
        f"lets an order last beyond the horizon of {horizon} periods. Set 'horizon: {longest:.0f}', "
        "which is lead_time + review, and run the study again; or give the setting in periods"
    )
    lead_time, review = (settings[key].where(whole[key]) for key in ("lead_time", "review"))
    rules = [
        ("lead_time", lead_time >= 0, "a whole number of periods"),
        ("review", review >= 1, "a whole number of periods, from 1"),
        ("shortage", settings["shortage"] > 0, "a cost above 0"),
        ("overstock", settings["overstock"] > 0, "a cost above 0"),
        ("service", settings["service"].between(0, 1, "neither"), "a share such as 0.95 or 95%"),
        ("pack", settings["pack"] >= 0, "an amount that is not negative"),
        ("minimum", settings["minimum"] >= 0, "an amount that is not negative"),
    ]
    for key, right, wanted in rules:
        if key in orders.columns:
            yield key, ~right, f"cannot serve as orders.{key}. Give {wanted}"
    # Of two columns, the one with the larger value is blamed.
    too_long, own = settings["cover"] > horizon, orders.columns
    if "lead_time" in own:
        yield "lead_time", too_long & ((lead_time >= review) | ("review" not in own)), beyond
    if "review" in own:
        yield "review", too_long, beyond


def cover_totals(rows: pd.DataFrame, cover: pd.Series | int) -> pd.DataFrame:
    """A row for each series and origin, with the demand over the periods that its order must cover."""
    rows = rows.assign(unit=rows["unit"] ** 2, cover=cover)[rows["lead"] <= cover]
    groups = rows.groupby(["series", "origin"], sort=False)
    amounts = [name for name in ("target", "predicted", "unit") if name in rows]
    totals, most = (
        groups[amounts].sum(min_count=1),
        groups[["age", "ceiling", "cover", "dormant"]].max(),
    )
    # A launch's errors do not cancel: its level is wrong in every period alike.
    unit = np.sqrt(totals["unit"] * groups.size().where(most["age"] == 0, 1))
    limits = {"floor": 0.0, "ceiling": most["ceiling"], "dormant": most["dormant"] & (unit == 0)}
    return totals.assign(unit=unit, lead=most["cover"], **limits).reset_index()


def _whole_covers(rows: pd.DataFrame, cover: int) -> pd.DataFrame:
    """An origin near the end of its window forecasts only the first few periods."""
    leads = rows[rows["lead"] <= cover].groupby("origin")["lead"].nunique()
    return cover_totals(rows[rows["origin"].isin(leads.index[leads >= leads.mode().max()])], cover)


@dataclass(frozen=True)
class CoverQuantiles:
    """Quantiles of the demand over several periods, by their number."""

    levels: list[float]
    covers: dict[int, ResidualQuantiles]

    @classmethod
    def of(cls, backtests: pd.DataFrame, orders: Orders, covers: Iterable[float]) -> Self:
        levels = [orders.level] if orders.level else LEVELS
        names = [
            "series",
            "origin",
            "lead",
            "age",
            "ceiling",
            "dormant",
            "target",
            "predicted",
            "unit",
        ]
        found = {
            cover: ResidualQuantiles.of(latest(_whole_covers(backtests[names], cover)), levels)
            for cover in sorted(set(map(int, covers)))
        }
        return cls(levels, found)

    @property
    def count(self) -> int:
        return min(each.count for each in self.covers.values())

    def __call__(self, totals: pd.DataFrame, service: Floats) -> Floats:
        """`totals` come from `cover_totals`. Each is given the errors of the nearest cover."""
        covers, found = np.array(list(self.covers)), np.zeros(len(totals))
        nearest = covers[np.abs(totals[["lead"]].to_numpy() - covers).argmin(axis=1)]
        place = np.interp(ndtri(service), ndtri(self.levels), range(len(self.levels)))
        for cover, at in pd.Series(nearest).groupby(nearest).indices.items():
            weights = (1 - np.abs(place[at, None] - range(len(self.levels)))).clip(0)
            found[at] = (self.covers[cover](totals.iloc[at]) * weights).sum(axis=1)
        return found


def possible_covers(settings: pd.DataFrame, orders: Orders, horizon: int) -> list[float]:
    if not orders.columns.keys() & {"lead_time", "review"}:
        return [orders.least_cover]
    return [*settings["cover"].unique(), *np.geomspace(1, horizon, MOST_COVERS).round()]


def order_sizes(wanted: Floats, position: Floats, pack: Floats, minimum: Floats) -> Floats:
    """Enough whole packs to bring the stock on hand and on order up to what is wanted."""
    short, size = np.nan_to_num(wanted - position).clip(0), np.where(pack > 0, pack, 1)
    # Rounding in the subtraction must not cost a whole pack.
    short = np.where(short / size > 1e-9, np.maximum(short, minimum), 0)
    return np.where(pack > 0, np.ceil(short / size - 1e-9) * size + 0.0, short)
