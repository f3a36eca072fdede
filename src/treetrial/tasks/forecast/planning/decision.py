"""From a file's forecasts to their quantiles, totals and orders."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.config.study import OVERRIDE
from treetrial.data.checks import Checks
from treetrial.data.panels.grid import Panel
from treetrial.features.forecast.censoring import demand_grids
from treetrial.features.pipeline import as_given
from treetrial.tasks.decision import Batch, Decision, ServedRun
from treetrial.tasks.forecast.history import open_leads, periods_ahead
from treetrial.tasks.forecast.planning.future import PLANNED
from treetrial.tasks.forecast.planning.hierarchy import Hierarchy
from treetrial.tasks.forecast.planning.order_book import by_period, order_book, plain_orders
from treetrial.tasks.forecast.planning.order_lines import order_lines
from treetrial.tasks.forecast.planning.overrides import MODEL, OverrideLog
from treetrial.tasks.forecast.quantiles import forecast_table
from treetrial.tasks.forecast.reconciliation import (
    adjustments,
    direct_forecasts,
    reconciled,
)
from treetrial.tasks.forecast.tables import ForecastQuantiles
from treetrial.tasks.forecast.totals import METHODS
from treetrial.workbooks import is_workbook

PLAN = "plan_prediction"
# What a buyer should read before sending the orders.
SHOWN = "older|study_changed|ended|new_series|plan|unused|overrides|what_if|beyond"


class Planning(Decision):
    def __init__(self, served: ServedRun, quantiles: ForecastQuantiles) -> None:
        super().__init__(served)
        self._quantiles, self._asked = quantiles, served.asked
        self._log = OverrideLog(self._asked.results / "overrides.parquet", served)
        self._names = [f"quantile_{level:g}" for level in self.study.quantiles]

    def decide(self, batch: Batch, checks: Checks) -> tuple[pd.DataFrame, pd.DataFrame]:
        table, plan = batch.table, self._plan(batch)
        # A what-if gets the plan's adjustment, since the totals' own forecasts know nothing of prices.
        change = self._adjustment(plan or batch)
        forecasts = self._forecasts(batch, change)
        planned = self._forecasts(plan, change) if plan else None
        decided = pd.DataFrame(self._quantiles.rows(forecasts), table.index, self._names)
        decided.insert(0, "prediction", forecasts["predicted"])
        if self._has_overrides(table):
            decided = decided.assign(**{OVERRIDE: table[OVERRIDE], MODEL: forecasts[MODEL]})
        self._track(table, forecasts, planned is None, checks)
        if planned is not None:
            decided[PLAN] = planned["predicted"]
            _note_what_if("forecast", forecasts["predicted"], planned["predicted"], checks)
        levels, asked = self._quantiles.levels, self._asked
        wanted = asked.totals or (asked.orders and is_workbook(asked.orders))
        hierarchy = Hierarchy(table, forecasts, self.study) if levels and wanted else None
        if asked.totals and hierarchy:
            self.served.append[asked.totals](hierarchy.output(decided, levels))
        if asked.orders:
            self._write_orders(table, forecasts, planned, hierarchy, checks)
        return decided, table[[]]

    def finish(self) -> None:
        self._log.save()

    @cached_property
    def _panel(self) -> Panel:
        return Panel.of(self.served.history, self.study, Checks(""))

    def _plan(self, batch: Batch) -> Batch | None:
        """In a what-if, the same rows with the planned values."""
        table, names = batch.table, self.study.known + self.study.forecasts_as_features
        planned = {n: table[PLANNED.format(n)] for n in names if PLANNED.format(n) in table}
        return self.served.score(table.assign(**planned)) if planned else None

    def _has_overrides(self, table: pd.DataFrame) -> bool:
        return self.study.takes_overrides and OVERRIDE in table and table[OVERRIDE].dtype == float

    def _adjustment(self, batch: Batch) -> Floats | float:
        if not (share := METHODS[self._quantiles.method]):
            return 0.0
        own = Hierarchy(
            batch.table, forecast_table(batch.inputs.panel, batch.predicted), self.study
        )
        totals, rows, pipeline = own.totals, own.rows, self.served.pipeline
        demand = demand_grids(self._panel, pipeline.known, self.study)[0]
        direct = direct_forecasts(totals, rows, self._panel, demand, pipeline.seasons or [])
        change = pd.Series(share * adjustments(totals, rows, direct), rows.index)
        return change.reindex(batch.table.index, fill_value=0).to_numpy()

    def _forecasts(self, batch: Batch, change: Floats | float) -> pd.DataFrame:
        panel, predicted = batch.inputs.panel, pd.Series(batch.predicted, batch.table.index)
        if np.any(change):
            predicted = reconciled(forecast_table(panel, batch.predicted), np.asarray(change))
        own = batch.table[OVERRIDE] if self._has_overrides(batch.table) else predicted * np.nan
        # A planner may know that a closed shop will open.
        panel = replace(panel, ceiling=panel.ceiling.mask(own > 0, np.inf))
        forecasts = forecast_table(panel, own.fillna(predicted).to_numpy())
        return forecasts.assign(
            fallback=batch.fallback, overridden=own.notna(), **{MODEL: predicted}
        )

    def _track(
        self, table: pd.DataFrame, forecasts: pd.DataFrame, is_plan: bool, checks: Checks
    ) -> None:
        rows = table.assign(**{MODEL: forecasts[MODEL], str(self.study.time): forecasts["time"]})
        rows[OVERRIDE] = forecasts["predicted"].where(forecasts["overridden"])
        # A look at the model's own forecast withdraws nothing, but orders that are made by it do.
        if is_plan and (self._has_overrides(table) or self._asked.orders):
            self._log.add(rows)
        if len(own := forecasts[forecasts["overridden"]]):
            sums = f"{own['predicted'].sum():,.1f}, where the model has {own[MODEL].sum():,.1f}"
            checks.note("overrides", "", f"{len(own):,} rows take the planner's number: {sums}")
        self._log.judge(rows, checks)

    def _write_orders(
        self,
        table: pd.DataFrame,
        forecasts: pd.DataFrame,
        planned: pd.DataFrame | None,
        hierarchy: Hierarchy | None,
        checks: Checks,
    ) -> None:
        study, path = self.study, self._asked.orders
        assert path
        terms = self._quantiles, *open_leads(self._panel, study), study
        series, lines = order_lines(table, forecasts, *terms)
        if planned is not None:
            lines["plan_order"] = order_lines(table, planned, *terms)[1]["order"]
            _note_what_if("order", lines["order"], lines["plan_order"], checks)
        total, marked = f"{lines['order'].sum():,.0f} units", (lines["reason"] != "").sum()
        checks.note(
            "orders", "", f"{total} on {len(lines):,} lines, {marked:,} of them marked for review"
        )
        if not is_workbook(path):
            self.served.append[path](plain_orders(series, lines, study))
            return
        times = periods_ahead(self._panel, study)
        notes = [f"{each['message']}." for each in checks.notes if re.match(SHOWN, each["check"])]
        cells = (forecasts[name] for name in ("time", "predicted", "overridden"))
        sheets = order_book(series, lines, times, notes, study)
        sheets.append(by_period("Forecasts", as_given(table, study.series), *cells))
        for sheet in [*sheets, hierarchy.sheet()] if hierarchy else sheets:
            self.served.append[path](sheet)


def _note_what_if(noun: str, values: pd.Series, planned: pd.Series, checks: Checks) -> None:
    now, then, changed = values.sum(), planned.sum(), ~np.isclose(values, planned)
    share = f" ({now / then - 1:+.1%})" if then > 0 else ""
    message = f"The {noun}s add up to {now:,.1f}, against {then:,.1f} in the plan{share}"
    checks.note("what_if", "", f"{message}; {changed.sum():,} of {len(values):,} differ")
