"""Entity history against Polars' rolling windows: python benchmarks/event_speed.py POLARS_PYTHON

Each builds the count and the mean amount of a card's earlier rows over 1, 7 and 30 days, for 10,000,000
events of 100,000 cards that are in order of time. They take turns, and the best time counts.
"""

import subprocess
import sys

from timing import against_rival

SETUP = """
import numpy as np
random, day = np.random.default_rng(0), 86_400_000_000
columns = {
    "at": np.sort(random.integers(180 * day, size=size)).astype("datetime64[us]"),
    "card": random.integers(100_000, size=size),
    "amount": random.lognormal(3, 1, size),
}
"""
OURS = """
import pandas as pd
from treetrial.config.study import FeatureSettings
from treetrial.features.events.context import EventContext
from treetrial.features.events.entities import TRANSFORMERS
from treetrial.features.events.plan import EventPlan
from treetrial.features.transformers import make_columns
log = pd.DataFrame(columns).astype({"card": "category"})
study = FeatureSettings(task="regression", target="y", time="at", entities="card")
windows = {"card": {f"{days} days": days * day for days in (1, 7, 30)}}
plan = EventPlan(windows=windows, amounts=["amount"], positive=None, has_rates=False, longest_pause=0)
def build():
    context = EventContext(log, log, np.arange(size), plan, study)
    assert len(make_columns(TRANSFORMERS, context, lambda name: name.endswith("days"))) == 6
"""
THEIRS = """
import polars as pl
log, amount = pl.DataFrame(columns), pl.col("amount")
def build():
    log.select(
        rolling("at", f"{days}d", closed="left").over("card").alias(f"{at}_{days}")
        for days in (1, 7, 30)
        for at, rolling in enumerate([(0 * amount + 1).rolling_sum_by, amount.rolling_mean_by])
    )
"""
MEMORY = """
import tracemalloc
build(), tracemalloc.start(), build()
print(f"{size:,} events: {tracemalloc.get_traced_memory()[1] / size:.0f} bytes each, at the peak")
"""

if __name__ == "__main__":
    setups = [f"size = {size}{SETUP}" for size in (1_000_000, 3_000_000, 10_000_000)]
    against_rival(setups[-1] + OURS, setups[-1] + THEIRS, "Polars", sys.argv[1])
    for setup in setups:
        subprocess.run([sys.executable, "-c", setup + OURS + MEMORY], check=True)
