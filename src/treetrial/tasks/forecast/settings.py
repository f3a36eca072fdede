"""The order settings of the series in a study's own table."""

import numpy as np
import pandas as pd

from treetrial.config.sections import Orders
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.joins import key_of
from treetrial.data.panels.grid import Panel
from treetrial.features.pipeline import FeaturePipeline
from treetrial.tasks.forecast.orders import order_settings, wrong_settings


def last_values(panel: Panel, names: list[str]) -> pd.DataFrame:
    """Of those of these columns that the table has, by each series' id."""
    table = panel.table.filter(dict.fromkeys(names))
    return table.groupby(panel.ids[panel.series]).last().rename_axis("series")


def usable_settings(panel: Panel, orders: Orders, horizon: int, whole_units: bool) -> pd.DataFrame:
    """A series that lacks one, as an item that has left the range may, is left out."""
    settings = order_settings(last_values(panel, [*orders.columns.values()]), orders, whole_units)
    wrong = [each for _, each, _ in wrong_settings(settings, orders, horizon)]
    return settings[~np.any(wrong, axis=0)] if wrong else settings


def require_usable_settings(
    panel: Panel, pipeline: FeaturePipeline, study: FeatureSettings, checks: Checks
) -> None:
    """Before any training. Only `predict` needs a setting that is blank, and so it says which."""
    if not study.orders:
        return
    every = study.backtest and study.backtest.every
    orders = study.orders.model_copy(
        update={"review": study.orders.columns.get("review", every or 1)}
    )
    series = last_values(panel, [*study.series, *orders.columns.values()])
    settings = order_settings(series, orders, False)
    joins = zip(study.join, pipeline.lookups, strict=False)
    files = {name: join.data for join, lookup in joins for name in lookup.columns}
    for key, wrong, problem in wrong_settings(settings, orders, study.horizon or 1):
        name = orders.columns[key]
        if name in series and (wrong := wrong & series[name].notna()).any():
            at = int(wrong.argmax())
            place = f"column {name!r}, for {key_of(series, at, study.series) or 'the series'}"
            raise Checks(files.get(name, checks.file)).error(
                f"{place}: {series[name].iloc[at]:g} {problem}"
            )
