"""An order for each series, with the sums that lead to it and any reason to review it."""

import numpy as np
import pandas as pd

from treetrial.arrays import Flags
from treetrial.config.study import StudySettings
from treetrial.errors import InputError, listing
from treetrial.tasks.forecast.orders import cover_totals, order_settings, order_sizes
from treetrial.tasks.forecast.segments import AT_RISK
from treetrial.tasks.forecast.tables import ForecastQuantiles

FEW_PERIODS = 14
FEWEST_ERRORS = 20
FAR_ABOVE_USUAL = 2


def order_lines(
    table: pd.DataFrame,
    forecasts: pd.DataFrame,
    quantiles: ForecastQuantiles,
    last: int,
    is_open: Flags,
    study: StudySettings,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each series' first values in the table, and its line. `is_open` has a flag for each lead from 0."""
    assert study.orders and quantiles.covers
    named = table[study.series].notna().all(axis="columns")
    table, forecasts = table[named], forecasts[named]
    # Series with no history share one id, so the keys tell them apart.
    own = table.groupby(study.series, sort=False).ngroup() if study.series else 0
    # Every order is placed at the panel's end, though a series may have fallen silent before.
    silence, lead = forecasts["silence"] + last - forecasts["origin"], forecasts["period"] - last
    rows = forecasts.assign(series=own, origin=last, lead=lead, silence=silence)
    series = table.groupby(rows["series"]).first()
    lines = order_settings(series, study.orders, quantiles.whole_units)
    rows = rows[lead.isin(np.flatnonzero(is_open)) & (lead <= rows["series"].map(lines["cover"]))]
    rows = rows.drop_duplicates(["series", "lead"])
    lines["periods"] = is_open.cumsum()[lines["cover"].astype(int)]
    _require_every_period(series, lines, rows, study)
    totals = cover_totals(rows, rows["series"].map(lines["cover"])).set_index("series")
    # A shop may be closed for all the time that an order covers.
    totals = totals.astype(float).reindex(lines.index, fill_value=0).astype({"dormant": bool})
    early = rows["predicted"].where(rows["lead"] <= rows["series"].map(lines["lead_time"]), 0)
    lines["forecast"] = totals["predicted"]
    lines["lead_time_demand"] = (
        early.groupby(rows["series"]).sum().reindex(lines.index, fill_value=0)
    )
    lines["order_up_to"] = quantiles.covers(totals, lines["service"].to_numpy())
    lines["overridden"] = (
        rows.groupby("series")["overridden"].sum().reindex(lines.index, fill_value=0)
    )
    lines = _with_orders(
        lines.assign(stock_known=lines["on_hand"].notna() | (not study.orders.on_hand))
    )
    risks = _risks(lines, rows, totals["ceiling"] == 0, quantiles.covers.count)
    reasons = risks.astype(object).dot(risks.columns + "; ").str.removesuffix("; ").astype("str")
    return series, lines.assign(reason=reasons)


def _require_every_period(
    series: pd.DataFrame, lines: pd.DataFrame, rows: pd.DataFrame, study: StudySettings
) -> None:
    short = rows.groupby("series").size().reindex(lines.index, fill_value=0) < lines["periods"]
    if short.any():
        names = listing(" / ".join(map(str, key)) for key in series[study.series][short].to_numpy())
        raise InputError(
            f"--orders needs a row for each of the {lines['cover'][short].max():.0f} periods after the "
            f"history. Some are missing{f' for {names}' * bool(study.series)}. To change only a few "
            "rows, give the file as --plan, and no NEW"
        )


def _with_orders(lines: pd.DataFrame) -> pd.DataFrame:
    lines = lines.fillna({"on_hand": 0, "on_order": 0})
    position = lines["on_hand"].clip(lower=0) + lines["on_order"]
    sizes = order_sizes(
        *(
            each.to_numpy()
            for each in (lines["order_up_to"], position, lines["pack"], lines["minimum"])
        )
    )
    return lines.assign(need=(lines["order_up_to"] - position).clip(lower=0), order=sizes)


def _risks(lines: pd.DataFrame, rows: pd.DataFrame, idle: pd.Series, errors: int) -> pd.DataFrame:
    state = rows.groupby("series").first().reindex(lines.index)
    risks = {
        "no forecast from the model": rows.groupby("series")["fallback"]
        .any()
        .reindex(lines.index, fill_value=False),
        "short history": state["age"] < FEW_PERIODS,
        "no recent history": state["silence"] >= lines["cover"].clip(lower=FEW_PERIODS // 2),
        "closed or discontinued": idle,
        "too few backtests": errors < FEWEST_ERRORS,
        "stock not known": ~lines["stock_known"],
        "negative stock": (lines["on_hand"] < 0) | (lines["on_order"] < 0),
        "recent stock-outs": state.get("stockouts", 0) >= AT_RISK,
        "far above usual": lines["forecast"] > FAR_ABOVE_USUAL * lines["periods"] * state["size"],
        "safety stock above the forecast": lines["order_up_to"] > 2 * lines["forecast"],
        "minimum far above the need": (lines["order"] > 0)
        & (lines["minimum"] > FAR_ABOVE_USUAL * lines["order_up_to"]),
        "override": lines["overridden"] > 0,
    }
    return pd.DataFrame(risks, lines.index)
