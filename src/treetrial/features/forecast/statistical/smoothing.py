"""Exponential smoothing of a series that has no season, for a grid of parameters at once.

A search for the best parameters at every origin would be too slow. The grid's forecasts are averaged
by their Akaike weights instead (Kolassa 2011).
"""

from itertools import product

import numpy as np

from treetrial.arrays import Floats
from treetrial.compiling import helper

ALPHAS = 0.02, 0.05, 0.1, 0.2, 0.35, 0.55, 0.8, 1.0
# Each trend's damping, and the share of a change of level that it takes up. The first is no trend.
# The last takes most of a change back, as a series does that returns to its mean.
TRENDS = (0.0, 0.0), (0.98, 0.01), (0.98, 0.15), (0.85, 0.15), (0.85, 0.5), (0.85, -0.12)
PHI, BETA, ALPHA = np.array([(*trend, alpha) for trend, alpha in product(TRENDS, ALPHAS)]).T.copy()
SIMPLE, SIZE = len(ALPHAS), len(ALPHA)
TREND_PENALTY = 3  # Its usual 6 is for fitted parameters. These come from a coarse grid.
LEVEL, TREND, LOSS, WEIGHT, FORECAST, STEP = ROWS = range(6)  # the rows of a state


@helper
def line(values: Floats, trust: Floats) -> tuple[float, float]:
    """The least-squares line's value just before the first period, and its slope."""
    total = times = squares = heights = products = 0.0
    for at in range(len(values)):
        weight, time = trust[at], at + 1.0
        total, times, squares = total + weight, times + weight * time, squares + weight * time**2
        heights, products = heights + weight * values[at], products + weight * time * values[at]
    spread = total * squares - times**2
    slope = (total * products - times * heights) / spread if spread > 1e-9 * squares else 0.0
    return (heights - slope * times) / total, slope


@helper
def smooth(values: Floats, trust: Floats, ahead: int, state: Floats) -> None:
    """Run every model from the level and trend in `state`, and add up its squared errors.

    Those are of forecasts made every `ahead` periods. One step alone would favour a restless model.
    """
    level, trend, loss = state[LEVEL], state[TREND], state[LOSS]
    forecast, step = state[FORECAST], state[STEP]
    loss[:] = 0.0
    for at in range(len(values)):
        value, weight = values[at], trust[at]
        if not at or not (len(values) - at) % ahead:
            for model in range(SIZE):
                forecast[model], step[model] = level[model], trend[model]
        for model in range(SIZE):
            step[model] *= PHI[model]
            forecast[model] += step[model]
            loss[model] += (weight * (value - forecast[model])) ** 2
        for model in range(SIZE):
            damped = PHI[model] * trend[model]
            change = ALPHA[model] * weight * (value - level[model] - damped)
            level[model] += damped + change
            trend[model] = damped + BETA[model] * change


@helper
def start(values: Floats, trust: Floats, slope: float, state: Floats) -> None:
    """A model starts from the first values, and from more of them the longer its memory is."""
    for first in range(SIMPLE):
        total = flat = sloped = 0.0
        for at in range(min(len(values), int(2 / ALPHA[first]) - 1)):
            total, flat = total + trust[at], flat + trust[at] * values[at]
            sloped += trust[at] * (values[at] - slope * (at + 1))
        state[LEVEL, first], state[TREND, first] = flat / total, 0.0
        for model in range(first + SIMPLE, SIZE, SIMPLE):
            state[LEVEL, model] = (sloped if BETA[model] > 0 else flat) / total
            state[TREND, model] = slope if BETA[model] > 0 else 0.0


@helper
def weigh(count: float, models: int, state: Floats) -> None:
    """Akaike weights, corrected for few values, of the first so many models."""
    weight, loss, best, total = state[WEIGHT], state[LOSS], np.inf, 0.0
    # For a perfect fit, and for none at all.
    least = 1e-12 * loss[0] + 1e-300
    penalty = TREND_PENALTY * count / max(count - 4, 1e-9)
    for model in range(models):
        weight[model] = count * np.log(loss[model] + least) + penalty * (model >= SIMPLE)
        best = min(best, weight[model])
    for model in range(SIZE):
        weight[model] = np.exp((best - weight[model]) / 2) if model < models else 0.0
        total += weight[model]
    for model in range(models):
        weight[model] /= total


@helper
def weighted(values: Floats, state: Floats, first: int, last: int) -> float:
    total = 0.0
    for model in range(first, last):
        total += state[WEIGHT, model] * values[model]
    return total


@helper
def ets_change(state: Floats, lead: int) -> float:
    """How far the damped trends carry the level."""
    change = 0.0
    for first in range(SIMPLE, SIZE, SIMPLE):
        phi = PHI[first]
        reach = phi * (1 - phi**lead) / (1 - phi)
        change += reach * weighted(state[TREND], state, first, first + SIMPLE)
    return change


@helper
def theta_level(state: Floats, slope: float, count: int) -> float:
    """Theta is simple smoothing with half the slope of the line as a drift (Hyndman and Billah 2003)."""
    level = 0.0
    for model in range(SIMPLE):
        alpha = ALPHA[model]
        lag = (1 - (1 - alpha) ** count) / alpha - 1
        level += state[WEIGHT, model] * (state[LEVEL, model] + slope / 2 * lag)
    return level
