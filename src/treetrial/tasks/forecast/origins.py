"""From which origin is each row forecast?

A model learns from each row at a random lead, and on a small panel at several. It is judged on origins
that follow each other as they would in use, each forecasting the whole horizon.
"""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.panels.periods import Step
from treetrial.streams import stream

MOST_FITTED = 1_500_000
MOST_JUDGED, MOST_OVERLAPPING = 500_000, 100_000
ENOUGH_FITTED = 120_000
ORIGINS_IN_A_SEASON = 200


def assign_origins(
    parts: pd.Categorical,
    period: Ints,
    series_draws: Floats,
    step: Step,
    study: FeatureSettings,
    checks: Checks,
) -> pd.DataFrame:
    """`position`, `split` and `origin`; and `sampled`, for the series that are judged at every origin.

    Rows to learn from are `train`, and after those `later`. Their further leads are `again`.
    """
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
    frames = _to_learn_from(np.flatnonzero(parts != "history"), period, last["train"], step, study)
    overlap, test = -(-horizon // every), series_draws[parts == "test"]
    # Totals need every series. Origins that lie within a horizon of another say less, and get fewer.
    share = MOST_JUDGED / len(test) if study.totals is None else 1
    judged = series_draws <= max(share, test.min())
    sampled = series_draws <= max(min(share, MOST_OVERLAPPING / len(test) / overlap), test.min())
    sampled = sampled if overlap > 1 else judged
    if not judged.all():
        message = f"Forecasts are scored on about {share:.0%} of the series, drawn at random"
        checks.note("judged_series", "", message)
    for split, (start, end, part) in windows.items():
        rows = np.flatnonzero(judged & (parts == part) & (period >= start) & (period <= end))
        position = np.repeat(rows, overlap)
        back = np.tile(np.arange(overlap), len(rows))
        offset = period[position] - start
        turn = offset // every - back
        kept = (turn >= 0) & (offset - turn * every < horizon)
        kept &= sampled[position] | (turn % overlap == 0)
        origin = start - 1 - gap + turn * every
        frame = pd.DataFrame({"position": position, "split": split, "origin": origin})[kept]
        frames.append(frame.sort_values("origin", kind="stable"))
    found = pd.concat(frames, ignore_index=True)
    return found.assign(sampled=sampled[found["position"]])


def _to_learn_from(
    rows: Ints, period: Ints, last_train: int, step: Step, study: FeatureSettings
) -> list[pd.DataFrame]:
    horizon, draws = study.horizon or 1, stream(study.seed, "leads").random(len(period))
    rows = rows[stream(study.seed, "thinning").random(len(rows)) < MOST_FITTED / len(rows)]
    repeats = min(horizon, ENOUGH_FITTED // len(rows)) if study.history.automatic else 1
    frames, splits = [], np.where(period[rows] <= last_train, "train", "later")
    # ETS takes as long as its season is, so with steps of minutes neighbouring rows share an origin.
    stride = max(1, min(step.season // ORIGINS_IN_A_SEASON, horizon // 2))
    for repeat in range(max(1, repeats)):
        lead = study.gap + 1 + ((draws[rows] + repeat / max(1, repeats)) % 1 * horizon).astype(int)
        lead += (period[rows] - lead) % stride
        lead -= stride * (lead > study.gap + horizon)
        own = {"position": rows, "split": "again" if repeat else splits}
        frames.append(pd.DataFrame(own | {"origin": period[rows] - lead}))
    return frames
