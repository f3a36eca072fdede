"""The totals of a file's forecasts, as a table and as a sheet."""

import numpy as np
import pandas as pd

from treetrial.config.study import OVERRIDE, StudySettings
from treetrial.features.pipeline import as_given
from treetrial.tasks.forecast.planning.order_book import beside, by_period
from treetrial.tasks.forecast.planning.overrides import MODEL
from treetrial.tasks.forecast.reconciliation import Totals
from treetrial.tasks.forecast.totals import LevelQuantiles, summed
from treetrial.workbooks import Sheet


class Hierarchy:
    """It holds the rows that have a series and a time, each counted once."""

    def __init__(self, table: pd.DataFrame, forecasts: pd.DataFrame, study: StudySettings) -> None:
        keys = table[[*study.series, study.time]]
        rows = forecasts[keys.notna().all(axis="columns") & ~keys.duplicated()]
        # A series that ended early has an earlier origin.
        self.rows = rows.assign(origin=rows.groupby("period")["origin"].transform("max"))
        self._table, self._study = table.loc[rows.index], study
        self.totals = Totals.of(self.rows, self._table[study.totals or []])

    def output(self, decided: pd.DataFrame, levels: dict[str, LevelQuantiles]) -> pd.DataFrame:
        """With the columns of the main output. A level's column is blank in the other levels' rows."""
        study, totals, rows = self._study, self.totals, self.rows
        sums, decided = summed(totals, rows), decided.loc[rows.index]
        results = pd.DataFrame({name: totals.sum(each) for name, each in decided.items()})
        names = [name for name in decided if name.startswith("quantile_")]
        for level, own in sums.groupby("level"):
            results.loc[own.index, names] = levels[level](own)
        if MODEL in decided:
            results[OVERRIDE] = results["prediction"].where(totals.sum(rows["overridden"]) > 0)
        results["fallback"] = np.sign(totals.sum(rows["fallback"])).astype(int)
        columns = dict.fromkeys([*study.series, *(study.totals or ())])
        keys = pd.DataFrame({name: sums["label"].where(sums["level"] == name) for name in columns})
        times = as_given(self._table, [str(study.time)]).groupby(rows["period"]).first()
        keys = keys.join(times.loc[sums["period"]].reset_index(drop=True))
        return beside(keys, results.assign(level=sums["level"]))

    def sheet(self) -> Sheet:
        keys, rows = self.totals.keys, self.rows
        times = keys["period"].map(rows.groupby("period")["time"].first())
        values, marked = (pd.Series(self.totals.sum(rows[n])) for n in ("predicted", "overridden"))
        return by_period("Totals", keys[["level", "label"]], times, values, marked > 0)
