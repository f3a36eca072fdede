"""Forecasts of totals, and the change that makes their parts agree with them.

ETS and Theta forecast each total from the sum of its series' histories. Weighted least squares then
spreads the gap between a total and its parts over the parts, in proportion to their variances. This is
MinT (Wickramasuriya, Athanasopoulos and Hyndman 2019) with a total as uncertain as its parts together.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from treetrial.arrays import Floats, Ints, filled, ratio
from treetrial.data.panels.grid import Panel
from treetrial.features.forecast.statistical.forecasts import CYCLES, WINDOW, statistical_forecasts

GRAND_TOTAL, BLANK = "total", "(blank)"


@dataclass(frozen=True)
class Totals:
    """The totals that some rows add up to: one for each level, label, origin and period."""

    keys: pd.DataFrame  # `level`, `label`, `origin` and `period`, and a number for each `total`
    parts: sparse.csr_array  # totals by rows, with 1 where the row is a part

    @classmethod
    def of(cls, rows: pd.DataFrame, labels: pd.DataFrame) -> Self:
        """`labels` has a column for each level. The grand total comes first."""
        when, times = pd.MultiIndex.from_frame(rows[["origin", "period"]]).factorize(sort=True)
        levels = [(GRAND_TOTAL, pd.Series("", labels.index)), *labels.items()]
        keys, parts, count = [], [], 0
        for level, column in levels:
            which, names = pd.factorize(column, use_na_sentinel=False)
            cell, cells = pd.factorize(which * len(times) + when, sort=True)
            label, time = np.divmod(cells, len(times))
            own = times[time].to_frame(False, ["origin", "period"])
            names = pd.Index(names.astype("str")).fillna(BLANK)
            keys.append(own.assign(level=level, label=names[label], total=count + label))
            parts.append(sparse.csr_array((np.ones(len(rows)), (cell, np.arange(len(rows))))))
            count += len(names)
        return cls(pd.concat(keys, ignore_index=True), sparse.vstack(parts, "csr"))

    def sum(self, values: pd.Series | Floats) -> Floats:
        return self.parts @ np.nan_to_num(np.asarray(values, float))


def direct_forecasts(
    totals: Totals, rows: pd.DataFrame, panel: Panel, demand: Floats, seasons: list[int]
) -> Floats:
    """Each total's own forecast, for those of its parts that have a history."""
    history = pd.DataFrame(demand.T).ffill().fillna(0).to_numpy()
    series = pd.Index(panel.ids).get_indexer(rows["series"])
    known, size = (rows["age"] > 0).to_numpy(), rows["size"].fillna(0).to_numpy()
    window, found = max([WINDOW, *(CYCLES * each for each in seasons)]), np.zeros(len(totals.keys))
    for origin, at in totals.keys.groupby("origin").indices.items():
        cells, row = totals.parts[at].nonzero()
        cells, row = cells[known[row]], row[known[row]]
        total = pd.factorize(totals.keys["total"].iloc[at])[0]
        shape = total.max() + 1, demand.shape[0]
        members = sparse.csr_array((np.ones(len(row)), (total[cells], series[row])), shape).sign()
        first = max(origin + 1 - window, 0)
        grid = members @ history[first : max(origin + 1, 1)].T
        places = total, totals.keys["period"].to_numpy()[at] - first, 0 * total + origin - first
        own = statistical_forecasts(grid, places, seasons, [1], 1)
        found[at] = (
            (own.ets + own.theta) / 2 * _share(members, total, cells, series[row], size[row])
        )
    return filled(found, 0)


def _share(
    members: sparse.csr_array, total: Ints, cells: Ints, series: Ints, size: Floats
) -> Floats:
    """A series may have no row in some period, and then its share of the total is not forecast."""
    sizes = pd.Series(size).groupby(series).max().reindex(range(members.shape[1]), fill_value=0)
    present = np.bincount(cells, sizes.to_numpy()[series], len(total))
    return filled(ratio(present, (members @ sizes.to_numpy())[total]), 1)


def adjustments(totals: Totals, rows: pd.DataFrame, direct: Floats) -> Floats:
    """What least squares adds to each row's forecast. A launch, or a closed shop, stays as it is."""
    known = rows["age"] > 0
    variance = (rows["unit"] ** 2).where(known, 0).fillna(0).to_numpy()
    own = totals.sum(variance)
    # In units of each total's own error, the system is so well conditioned that a few steps solve it.
    scaled = sparse.diags_array(filled(ratio(1, np.sqrt(own)), 0))
    parts = scaled @ totals.parts
    system = LinearOperator((len(own), len(own)), lambda x: x + parts @ (variance * (x @ parts)))
    gaps = scaled @ (direct - totals.sum(rows["predicted"].where(known, 0)))
    return variance * (cg(system, gaps, rtol=1e-10)[0] @ parts)


def reconciled(rows: pd.DataFrame, change: Floats) -> pd.Series:
    return (rows["predicted"] + change).clip(rows["floor"]).where(rows["ceiling"] > 0, 0)
