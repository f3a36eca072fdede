"""ETS, Theta and the search for seasons, beside statsmodels."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.forecasting.theta import ThetaModel
from statsmodels.tsa.holtwinters import ExponentialSmoothing

from treetrial.features.forecast.statistical import smoothing
from treetrial.features.forecast.statistical.forecasts import statistical_forecasts
from treetrial.features.forecast.statistical.seasons import find_seasons

pytestmark = pytest.mark.filterwarnings("ignore:::statsmodels")


def forecast(values, horizon, seasons=()):
    period = len(values) + np.arange(horizon)
    places = 0 * period, period, 0 * period + len(values) - 1
    return statistical_forecasts(np.array([values], float), places, list(seasons), [1], 1)


def monthly(seed, periods=108):
    random, time = np.random.default_rng(seed), np.arange(periods)
    level = 200 + 1.5 * time + np.cumsum(random.normal(0, 2, periods))
    return level * (1 + 0.3 * np.sin(time * np.pi / 6 + seed)) * random.normal(1, 0.03, periods)


@pytest.mark.parametrize("model", [1, 7, 10, 21, 31, 36])
def test_each_model_of_the_grid_is_holts(model):
    values, state = monthly(0, 40), np.zeros((len(smoothing.ROWS), smoothing.SIZE))
    state[smoothing.LEVEL], state[smoothing.TREND] = 190, 2
    smoothing.smooth(values, np.ones(40), 1, state)
    state[smoothing.WEIGHT] = np.arange(smoothing.SIZE) == model
    ours = [state[smoothing.LEVEL, model] + smoothing.ets_change(state, h) for h in range(1, 7)]

    trend = {"trend": "add", "damped_trend": True, "initial_trend": 2}
    given = {"smoothing_trend": smoothing.BETA[model], "damping_trend": smoothing.PHI[model]}
    if model < smoothing.SIMPLE:
        trend = given = {}
    theirs = ExponentialSmoothing(
        values, initialization_method="known", initial_level=190, **trend
    ).fit(smoothing.ALPHA[model], optimized=False, **given)
    np.testing.assert_allclose(ours, theirs.forecast(6))
    assert state[smoothing.LOSS, model] == pytest.approx(theirs.sse)


def test_ets_and_theta_are_near_statsmodels_and_about_as_accurate():
    found = []
    for seed in range(8):
        past, future = np.split(monthly(seed), [96])
        ours, series = forecast(past, 12, [12]), pd.Series(past)
        ets = ETSModel(series, "mul", "add", True, "mul", 12).fit(disp=False).forecast(12)
        theta = ThetaModel(series, period=12).fit().forecast(12)
        pairs = (ours.ets, ets), (ours.theta, theta)
        found.append([np.abs(a / b - 1).mean() for a, b in pairs])
        found[-1] += [np.abs(each - future).mean() for pair in pairs for each in pair]
    apart_ets, apart_theta, *errors = np.mean(found, axis=0)
    assert max(apart_ets, apart_theta) < 0.02
    assert errors[0] < 1.1 * errors[1]
    assert errors[2] < 1.1 * errors[3]


@pytest.mark.parametrize("level", [50, -50])
def test_two_seasons_are_followed_through_gaps(level):
    hour = np.arange(24 * 30)
    values = level * (1 + 0.5 * np.sin(hour * np.pi / 12)) * (1 - 0.2 * (hour // 24 % 7 == 1))
    past = np.where(hour % 37 == 0, np.nan, values)[:-48]
    assert np.abs(forecast(past, 48, [24, 168]).ets / values[-48:] - 1).mean() < 0.03


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([0, 0, 1, 3, -2, 1e9, np.nan]), min_size=1, max_size=30),
    st.sampled_from([[], [2], [4, 12]]),
)
def test_any_history_gives_finite_forecasts_that_scale_with_it(values, seasons):
    found, scaled = (forecast(np.array(values) * by, 5, seasons) for by in (1, 1024))
    for own, other in zip(found[:6], scaled[:6], strict=True):
        assert np.isfinite(own).all() == (not np.isnan(values).all())
        np.testing.assert_allclose(
            own * 1024, other, rtol=1e-6, atol=1e-3 * np.nanmax([1, *values])
        )


@pytest.mark.parametrize(
    ("cycles", "known", "expected"),
    [
        ([12], [], [12]),
        ([4], [], [4]),
        ([24], [], [24]),
        ([7, 10], [7], [7, 10]),
        ([24], [24, 168], [24, 168]),
        ([], [7], [7]),
    ],
)
def test_seasons_are_found(cycles, known, expected):
    random, time = np.random.default_rng(0), np.arange(400)
    grid = 0.05 * time + random.normal(0, 0.4, (3, 400))
    for cycle in cycles:
        grid += 2 * np.sin(2 * np.pi * time / cycle + random.random((3, 1)) * 6)
    assert find_seasons(grid, known) == expected


def test_noise_and_random_walks_have_no_season():
    draws = [np.random.default_rng(seed).normal(size=(2, 120)) for seed in range(15)]
    assert not any(find_seasons(each, []) + find_seasons(each.cumsum(axis=1), []) for each in draws)
