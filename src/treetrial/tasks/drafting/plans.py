"""The rest of a forecast's study: its horizon, totals and orders."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.panels.grid import Panel
from treetrial.data.panels.periods import DAY, Frequency
from treetrial.features.pipeline import FeaturePipeline
from treetrial.tasks.drafting.columns import draft_columns
from treetrial.tasks.drafting.draft import Draft
from treetrial.tasks.drafting.names import GROUP, PLACE, says, setting_of, words

HORIZONS_OF_HISTORY = 5
MOST_TOTALS = 3


class Usual(NamedTuple):
    unit: str
    horizon: int
    lead_time: int | None = 1  # Nobody orders by the hour.
    review: int = 1


def draft_plan(
    table: pd.DataFrame, pipeline: FeaturePipeline, study: FeatureSettings, draft: Draft
) -> None:
    """`table` is the repaired panel."""
    panel, taken = Panel.of(table, study, Checks("")), {name for _, name in study.roles}
    free = [name for name in table if name not in {*taken, *study.planning_columns}]
    usual, length = _usual(panel.frequency), panel.period[table[study.target].notna()].max()
    settings = _settings(table[free], usual.unit, draft)
    free = [name for name in free if name not in settings.values()]
    static, reach = draft_columns(panel, free, pipeline, study, draft)
    horizon = int(min(usual.horizon, max(1, length // HORIZONS_OF_HISTORY), *reach))
    if usual.lead_time:
        horizon = max(horizon, _draft_orders(table, settings, usual, horizon, draft))
    draft.guess("horizon", horizon, f"{usual.unit}s ahead")
    _draft_totals(panel, static, study, draft)
    draft.remarks.append("holidays: GB-ENG  # a country, or a region such as AU-VIC")


def _usual(frequency: Frequency) -> Usual:
    by_months = {1: Usual("month", 12), 3: Usual("quarter", 8), 12: Usual("year", 5)}
    by_days = {1: Usual("day", 28, 7, 7), 7: Usual("week", 13, 2)}
    other, gap = Usual("period", 7), frequency.gap
    if frequency.months or not isinstance(gap, pd.Timedelta):
        return by_months.get(frequency.months, other)
    if gap < DAY:
        return Usual("hour", 48, None) if gap == DAY / 24 else Usual("period", DAY // gap, None)
    return by_days.get(round(gap / DAY), other)


def _settings(table: pd.DataFrame, unit: str, draft: Draft) -> dict[str, str]:
    found = dict[str, str]()
    for name in table.select_dtypes(float):
        own = re.search("day|week|month", words(name))
        if (key := setting_of(name)) and own and own[0] != unit:
            draft.remarks.append(f"{name} is not used, since orders.{key} counts {unit}s.")
        elif key:
            found.setdefault(key, name)
    return found


def _draft_orders(
    table: pd.DataFrame, settings: dict[str, str], usual: Usual, horizon: int, draft: Draft
) -> int:
    """Returns the most periods that an order must cover."""
    times = {"lead_time": usual.lead_time or 0, "review": usual.review}
    if sum(times.values()) > horizon:
        times = {"lead_time": min(1, horizon - 1), "review": 1}
    assumed = [key for key in ("service", *times) if key not in settings]
    reasons = [f"times are in {usual.unit}s"]
    reasons += [f"give your own {', '.join(assumed)}: these are assumed"] * bool(assumed)
    reasons += ["add on_hand to allow for stock"] * ("on_hand" not in settings)
    draft.guess("orders", {"service": 0.95} | times | settings, "; ".join(reasons))
    longest = [table[settings[key]].max() if key in settings else times[key] for key in times]
    return int(np.ceil(np.nansum(longest)))


def _draft_totals(panel: Panel, static: list[str], study: FeatureSettings, draft: Draft) -> None:
    """Places come first, then the series' keys, and then the broadest labels."""
    counts = panel.table[study.series + static].select_dtypes("category").nunique()
    names = list(counts.index[counts.between(2, len(panel.ids) / 2)])
    names = [name for name in names if name in study.series or says(name, f"{PLACE}|{GROUP}")]
    names.sort(key=lambda name: (not says(name, PLACE), name not in study.series, counts[name]))
    draft.guess("totals", names[:MOST_TOTALS], "forecasts add up to these, and to a grand total")
