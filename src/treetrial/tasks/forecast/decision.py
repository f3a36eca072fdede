"""From a new file's forecasts to their quantiles, and a line of the order file for each series."""

import numpy as np
import pandas as pd

from treetrial.config.study import StudySettings
from treetrial.data.checks import Checks
from treetrial.errors import InputError, listing
from treetrial.features.pipeline import as_given
from treetrial.tasks.decision import Batch, Decision, ServedRun
from treetrial.tasks.forecast.history import open_leads
from treetrial.tasks.forecast.orders import cover_totals, order_sizes
from treetrial.tasks.forecast.quantiles import forecast_table
from treetrial.tasks.forecast.segments import AT_RISK
from treetrial.tasks.forecast.tables import ForecastQuantiles

FEW_PERIODS = 14
FEWEST_ERRORS = 20
FAR_ABOVE_USUAL = 2


def _order_lines(
    table: pd.DataFrame,
    forecasts: pd.DataFrame,
    uncertainty: ForecastQuantiles,
    last: int,
    leads: list[int],
    study: StudySettings,
) -> pd.DataFrame:
    """`forecasts` are the rows' metadata, with `predicted`, `unit`, `lead` and `fallback`."""
    assert study.orders and uncertainty.totals
    named = table[study.series].notna().all(axis="columns")
    orders, silence = study.orders, forecasts["silence"] + last - forecasts["origin"]
    table, forecasts = table[named], forecasts[named]
    # Series with no history share one id, so the keys tell them apart.
    own = table.groupby(study.series, sort=False).ngroup() if study.series else 0
    # Every order is placed at the panel's end, though a series may have fallen silent before.
    lead = forecasts["period"] - last
    forecasts = forecasts.assign(series=own, origin=last, lead=lead, silence=silence)
    rows = forecasts[lead.isin(leads)].drop_duplicates(["series", "lead"])
    lines, by_series = table.groupby(forecasts["series"]).first(), rows.groupby("series")
    if len(short := lines[by_series.size().reindex(lines.index, fill_value=0) < len(leads)]):
        names = listing(" / ".join(map(str, key)) for key in short[study.series].to_numpy())
        raise InputError(
            f"--orders needs a row for each of the {orders.cover} periods after the history. Some "
            "are missing" + f" for {names}" * bool(study.series)
        )
    totals = cover_totals(rows, orders.cover).set_index("series").loc[lines.index]
    amounts = {
        key: lines[each] if isinstance(each, str) else pd.Series(each, lines.index, float)
        for key in ("on_hand", "on_order", "pack")
        for each in [getattr(orders, key)]
    }
    on_hand, on_order = amounts["on_hand"].fillna(0), amounts["on_order"].fillna(0)
    wanted = uncertainty.totals(totals)[:, 0]
    pack = amounts["pack"].fillna(float(uncertainty.whole_units))
    state = by_series.first()
    risks = {
        "no forecast from the model": by_series["fallback"].any(),
        "short history": state["age"] < FEW_PERIODS,
        "no recent history": state["silence"] >= max(FEW_PERIODS // 2, orders.cover),
        "closed or discontinued": totals["ceiling"] == 0,
        "too few backtests": pd.Series(uncertainty.totals.count < FEWEST_ERRORS, lines.index),
        "stock not known": amounts["on_hand"].isna() & bool(orders.on_hand),
        "negative stock": on_hand < 0,
        "recent stock-outs": state.get("stockouts", 0 * on_hand) >= AT_RISK,
        "far above usual": totals["predicted"] > FAR_ABOVE_USUAL * len(leads) * state["size"],
        "safety stock above the forecast": wanted > 2 * totals["predicted"],
    }
    reasons = pd.DataFrame(risks).apply(lambda line: "; ".join(line.index[line]), axis="columns")
    position = (on_hand.clip(lower=0) + on_order).to_numpy()
    results = {
        "forecast": totals["predicted"],
        "order_up_to": wanted,
        "on_hand": on_hand,
        "on_order": on_order,
        "order": order_sizes(wanted, position, pack.to_numpy()),
        "review": np.where(reasons == "", 0, 1),
        "reason": reasons,
    }
    keys = as_given(lines, study.series).rename(columns={name: f"{name}_id" for name in results})
    return keys.assign(**results)


class OrderPlan(Decision):
    """A forecast's quantiles; and its order file, if that is asked for."""

    def __init__(self, served: ServedRun, quantiles: ForecastQuantiles) -> None:
        super().__init__(served)
        self._quantiles = quantiles

    def decide(self, batch: Batch, checks: Checks) -> tuple[pd.DataFrame, pd.DataFrame]:
        forecasts = forecast_table(batch.inputs.panel, batch.predicted)
        forecasts = forecasts.assign(fallback=batch.fallback)
        if write := self.served.write_orders:
            cover = open_leads(self.served.history, self.study)
            write(
                lines := _order_lines(batch.table, forecasts, self._quantiles, *cover, self.study)
            )
            total = f"{lines['order'].sum():,.0f} units on {len(lines):,} lines"
            marked = f"{lines['review'].sum():,} of them marked for review"
            checks.note("orders", "", f"{total}, {marked}")
        names = [f"quantile_{level:g}" for level in self.study.quantiles]
        quantiles = np.asarray(self._quantiles.rows(forecasts))
        return pd.DataFrame(quantiles, batch.table.index, names), batch.table[[]]
