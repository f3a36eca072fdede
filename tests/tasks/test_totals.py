"""Totals: their reconciliation, and their own quantiles."""

import numpy as np
import pandas as pd
import pytest
from forecasting import built, long
from hypothesis import given, settings
from hypothesis import strategies as st

from treetrial.evaluation.predictions import Predictions
from treetrial.tasks.forecast import origins
from treetrial.tasks.forecast.reconciliation import Totals, adjustments
from treetrial.tasks.forecast.tables import Backtests


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_adjustments_are_those_of_the_textbook_formula(seed):
    random, count = np.random.default_rng(seed), 12
    labels = pd.DataFrame(
        {"store": random.choice([*"abc"], count), "kind": random.choice([*"xy"], count)}
    )
    amounts = {"predicted": random.uniform(1, 50, count), "unit": random.uniform(0.1, 9, count)}
    rows = pd.DataFrame({"origin": 1, "period": 2, "age": 9} | amounts)
    totals = Totals.of(rows, labels)
    sums = [np.ones(count)] + [
        labels[level] == label for level, label in totals.keys[["level", "label"]][1:].to_numpy()
    ]
    S = np.vstack([*sums, np.eye(count)])
    direct = np.vstack(sums) @ rows["predicted"] * random.uniform(0.5, 1.5, len(sums))
    precision = np.diag(1 / (S @ rows["unit"] ** 2))
    expected = np.linalg.solve(
        S.T @ precision @ S, S.T @ precision @ np.append(direct, rows["predicted"])
    )
    np.testing.assert_allclose(
        rows["predicted"] + adjustments(totals, rows, direct), expected, atol=1e-7
    )


def judged(values, factor=1.0, **keys):
    """The table of totals for Theta's forecasts, times a factor."""
    names = np.arange(len(values))[:, None]
    table = long(
        values,
        store=np.char.add("s", (names % 8).astype(str)),
        kind=np.char.add("k", (names // 8).astype(str)),
    )
    study, typed, data, _ = built(table, horizon=7, totals=["store", "kind"], **keys)
    splits = {}
    for name in "oof", "valid", "test":
        rows = data.rows(name)
        forecasts = factor * rows.panel.baselines["theta"].to_numpy()
        splits[name] = Predictions(
            "theta", "base", name, rows.features.index, rows.target, forecasts, {}
        )
    return (
        Backtests(data, typed, study)
        .tables(splits)["totals"]
        .query("served == 1")
        .set_index("level")
    )


def test_bands_cover_though_series_move_together():
    random = np.random.default_rng(0)
    shared = random.lognormal(0, 0.15, (1, 1400)) * np.tile(
        random.lognormal(0, 0.15, (8, 1400)), (6, 1)
    )
    table = judged(random.poisson(random.uniform(5, 80, (48, 1)) * shared))
    assert table["count"].to_dict() == {"total": 1, "store": 8, "kind": 6, "series": 48}
    assert table["band"].dropna().between(0.75, 0.85).all(), table


def test_the_backtest_chooses_the_method(monkeypatch):
    random = np.random.default_rng(1)
    values = random.poisson(random.uniform(5, 80, (48, 1)), (48, 300))
    assert set(judged(values)["method"]) == {"bottom_up"}
    # With so many rows, the origins in between would have only some of the series.
    monkeypatch.setattr(origins, "MOST_OVERLAPPING", 3000)
    biased = judged(values, 0.8, backtest={"every": 1})
    assert set(biased["method"]) == {"mint"}
    assert biased["bias"].abs().max() < 0.07
    assert biased["rmse"]["total"] == pytest.approx(0.05 * values.sum(axis=0).mean(), rel=0.4)
