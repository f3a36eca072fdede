"""From which origin is each row forecast?

A model learns from each row once, at a random lead. It is judged on origins that follow each other
as they would in use, each forecasting the whole horizon.
"""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.streams import stream

MOST_FITTED = 1_500_000
MOST_JUDGED = 500_000


def assign_origins(
    parts: pd.Categorical,
    period: Ints,
    series_draws: Floats,
    study: FeatureSettings,
    checks: Checks,
) -> pd.DataFrame:
    """`position`, `split` and `origin`. Rows to learn from are `train`, and after those `later`."""
    horizon, gap = study.horizon or 1, study.gap
    every = (study.backtest and study.backtest.every) or horizon
    first = {part: period[parts == part].min() for part in ("train", "valid", "test")}
    # What is chosen before an origin may depend only on rows that are known by then.
    last = {"train": first["valid"] - 1 - gap, "valid": first["test"] - 1 - gap}
    if last["train"] < first["train"] or last["valid"] < first["valid"]:
        raise checks.error(f"a gap of {gap} periods leaves no rows to train or validate on")
    half = (last["train"] - first["train"] + 1) // 2
    windows = {
        "oof": (last["train"] + 1 - (half // every * every or half), last["train"], "train"),
        "valid": (first["valid"], last["valid"], "valid"),
        "test": (first["test"], period[parts == "test"].max(), "test"),
    }
    random = stream(study.seed, "leads")
    fitted = np.flatnonzero(parts != "history")
    lead = gap + 1 + (random.random(len(period)) * horizon).astype(int)
    draws = stream(study.seed, "thinning").random(len(fitted))
    fitted = fitted[draws < MOST_FITTED / len(fitted)]
    splits = np.where(period[fitted] <= last["train"], "train", "later")
    origin = (period - lead)[fitted]
    frames = [pd.DataFrame({"position": fitted, "split": splits, "origin": origin})]
    share = MOST_JUDGED / (parts == "test").sum() / -(-horizon // every)
    judged = series_draws <= max(share, series_draws[parts == "test"].min())
    if not judged.all():
        message = f"Forecasts are scored on about {share:.0%} of the series, drawn at random"
        checks.note("judged_series", "", message)
    for split, (start, end, part) in windows.items():
        rows = np.flatnonzero(judged & (parts == part) & (period >= start) & (period <= end))
        position = np.repeat(rows, -(-horizon // every))
        back = np.tile(np.arange(-(-horizon // every)), len(rows))
        offset = period[position] - start
        turn = offset // every - back
        kept = (turn >= 0) & (offset - turn * every < horizon)
        origin = start - 1 - gap + turn * every
        frame = pd.DataFrame({"position": position, "split": split, "origin": origin})[kept]
        frames.append(frame.sort_values("origin", kind="stable"))
    return pd.concat(frames, ignore_index=True)
