"""The groups that a forecast's errors are broken down by."""

import numpy as np
import pandas as pd

from treetrial.arrays import Flags
from treetrial.features.forecast.context import ForecastContext
from treetrial.features.metadata import PanelMetadata

MOST_LEADS = 12
AT_RISK = 0.25  # of recent periods, out of stock


def panel_segments(context: ForecastContext, metadata: PanelMetadata, train: Flags) -> pd.DataFrame:
    """All are known at the origin."""
    study, lead = context.study, metadata.lead
    width = -(-(study.horizon or 1) // MOST_LEADS)
    firsts = np.arange(study.gap + 1, lead.max() + 1, width)
    digits, edges = len(str(lead.max())), metadata.size[train].quantile([1 / 3, 2 / 3]).fillna(0)
    ahead = [
        f"{each:0{digits}}" + f" to {min(each + width - 1, lead.max())}" * (width > 1)
        for each in firsts
    ]
    groups = {
        "horizon": ((lead - firsts[0]) // width, ahead),
        "movers": (np.searchsorted(edges, metadata.size.fillna(0)), ["slow", "medium", "fast"]),
        "age": (metadata.age >= context.step.long, ["new", "mature"]),
    }
    if study.holidays and not (frequency := context.panel.frequency).months:
        groups["holiday"] = (context.holidays[0] < max(1, frequency.gap.days), ["no", "yes"])
    if metadata.stockouts is not None:
        groups["stock-out risk"] = (metadata.stockouts >= AT_RISK, ["low", "high"])
    columns = {
        f"({name})": pd.Categorical.from_codes(np.asarray(codes, np.int8), names)
        for name, (codes, names) in groups.items()
    }
    return pd.DataFrame(columns, context.rows.index)
