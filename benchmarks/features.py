"""Panel features against mlforecast's `preprocess`: python benchmarks/features.py RIVALS_PYTHON

Each builds lags 1, 7 and 28, means of 7 and 28 days, a 28-day spread, the weekday and the month, for
10,000 series of 1,000 days, from a long table in memory. They take turns, and the best time counts.
"""

import sys

from timing import against_rival

SETUP = """
import numpy as np, pandas as pd
series, day = np.divmod(np.arange(10_000_000), 1000)
table = pd.DataFrame({
    "unique_id": pd.Categorical.from_codes(series, [f"s{each}" for each in range(10_000)]),
    "ds": pd.date_range("2020-01-01", periods=1000)[day],
    "y": np.random.default_rng(0).poisson(5, len(day)) * 1.0,
})
"""
OURS = """
from treetrial.data.panels.grid import Panel
from treetrial.features.transformers import make_columns
from treetrial.tasks.forecast.task import Forecast
from treetrial.features.forecast.context import ForecastContext
from treetrial.features.forecast.censoring import demand_grids
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
history = {"lags": [1, 7, 28], "means": [7, 28], "spreads": [28], "calendar": ["weekday", "month"]}
study = FeatureSettings(task="forecast", target="y", time="ds", series="unique_id", history=history)
def build():
    panel = Panel.of(table, study, Checks(""))
    places = panel.series, panel.period, panel.period - 1
    context = ForecastContext(panel, demand_grids(panel, {}, study)[0], table, places, {}, study)
    assert len(make_columns(Forecast.transformers, context, lambda name: True)) == 9
"""
THEIRS = """
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean, RollingStd
def build():
    rolling = {1: [RollingMean(7), RollingMean(28), RollingStd(28)]}
    MLForecast([], "D", [1, 7, 28], rolling, ["dayofweek", "month"], 2).preprocess(table, dropna=False)
"""

if __name__ == "__main__":
    against_rival(SETUP + OURS, SETUP + THEIRS, "mlforecast", sys.argv[1])
