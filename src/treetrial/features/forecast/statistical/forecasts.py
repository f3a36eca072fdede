"""Each row's statistical forecasts, from its own series' last periods before its origin."""

from typing import NamedTuple

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, kernel
from treetrial.features.forecast.statistical import smoothing
from treetrial.features.forecast.statistical.decomposition import remove_season
from treetrial.features.forecast.statistical.smoothing import ALPHA, LEVEL, LOSS, SIMPLE, SIZE
from treetrial.threads import map_in_threads

# A fit sees so many periods, or so many of its longest cycle if that is more.
WINDOW, CYCLES = 120, 4
STRETCHES = 30
ROWS_IN_A_TASK = 20_000
ETS, THETA, FLAT, DRIFT, PLAIN, ERROR, MEMORY, STRENGTH, MEANS = range(9)


class Statistical(NamedTuple):
    ets: Floats
    theta: Floats
    flat: Floats  # ETS without its trend
    drift: Floats  # the level, carried on along the window's line
    plain: Floats  # ETS without its seasons
    error: Floats  # the standard error to expect
    alpha: Floats  # how fast the level moves
    strength: Floats  # of the clearest season
    means: Floats  # for each span, the recent mean with the seasons of the row itself


def statistical_forecasts(
    grid: Floats,
    places: tuple[Ints, Ints, Ints],
    seasons: list[int],
    spans: list[int],
    threads: int,
) -> Statistical:
    """`places` are the rows' series, periods and origins. With no history, all is missing."""
    order = np.lexsort((places[2], places[0]))
    series, period, origin = (each[order].astype(np.int64) for each in places)
    found = np.full((MEANS + len(spans), len(order)), np.nan)
    window = max([WINDOW, *(CYCLES * each for each in seasons)])
    cycles = np.array(seasons, np.int64)

    def fit(first: int) -> None:
        at = slice(first, first + ROWS_IN_A_TASK)
        own = np.full((len(series[at]), len(found)), np.nan)
        work, state = np.empty((5 + len(seasons), window)), np.empty((len(smoothing.ROWS), SIZE))
        _fit(grid, series[at], period[at], origin[at], cycles, np.array(spans), work, state, own)
        found[:, order[at]] = own.T

    map_in_threads(fit, range(0, len(order), ROWS_IN_A_TASK), threads)
    return Statistical._make([*found[:MEANS], found[MEANS:]])


@kernel
def _fit(
    grid: Floats,
    series: Ints,
    period: Ints,
    origin: Ints,
    seasons: Ints,
    spans: Ints,
    work: Floats,
    state: Floats,
    found: Floats,
) -> None:
    """Rows of one series and origin lie together, and share a fit."""
    first = 0
    while first < len(series):
        last = first + 1
        while (
            last < len(series) and series[last] == series[first] and origin[last] == origin[first]
        ):
            last += 1
        known, rows = grid[series[first], : max(origin[first] + 1, 0)], found[first:last]
        begin, end = _window(known, work.shape[1])
        if begin < end:
            values, trust, additive = _copied(known[begin:end], work)
            strength = 0.0
            for at, season in enumerate(seasons):
                indices = work[5 + at, :season]
                own = remove_season(values, trust, additive, indices, work[2], work[3:5])
                strength = max(strength, own)
            rows[:, STRENGTH] = strength
            _extrapolate(
                values, trust, period[first:last], end - 1, origin[first], spans, state, rows
            )
            for row in range(last - first):
                _with_seasons(rows[row], period[first + row] - begin, seasons, work[5:], additive)
        first = last


@helper
def _window(known: Floats, most: int) -> tuple[int, int]:
    """From the first sale, since zeros before a launch say nothing of demand, to the last value."""
    end = len(known)
    while end and np.isnan(known[end - 1]):
        end -= 1
    launch = 0
    while launch < end - 1 and not abs(known[launch]) > 0:
        launch += 1
    begin = max(launch, end - most)
    while begin < end and np.isnan(known[begin]):
        begin += 1
    return begin, end


@helper
def _copied(known: Floats, work: Floats) -> tuple[Floats, Floats, bool]:
    """The values, the trust in each, and whether any is negative, which rules out seasonal ratios."""
    values, trust, additive = work[0, : len(known)], work[1, : len(known)], False
    for at, value in enumerate(known):
        values[at], trust[at] = (value, 1.0) if value == value else (0.0, 0.0)
        additive |= value < 0
    return values, trust, additive


@helper
def _extrapolate(
    values: Floats,
    trust: Floats,
    period: Ints,
    now: int,
    origin: int,
    spans: Ints,
    state: Floats,
    rows: Floats,
) -> None:
    total, weight, done = 0.0, 0.0, 0
    for at, span in enumerate(spans):
        while done < min(span, len(values)):
            done += 1
            total, weight = total + trust[-done] * values[-done], weight + trust[-done]
        rows[:, MEANS + at] = total / weight
    count, slope = 0.0, smoothing.line(values, trust)[1]
    for each in trust:
        count += each
    slope *= count / (count + 2) if count > 2 else 0.0
    smoothing.start(values, trust, slope, state)
    ahead = max(1, len(values) // STRETCHES)
    evidence = count * min(1.0, 2 / ahead)
    smoothing.smooth(values, trust, ahead, state)
    smoothing.weigh(evidence, SIMPLE, state)
    theta = smoothing.theta_level(state, slope, len(values))
    smoothing.weigh(evidence, SIZE, state)
    level = smoothing.weighted(state[LEVEL], state, 0, SIZE)
    alpha = smoothing.weighted(ALPHA, state, 0, SIZE)
    variance = smoothing.weighted(state[LOSS], state, 0, SIZE) / count
    variance /= 1 + (ahead - 1) / 2 * alpha**2
    for at, row in enumerate(rows):
        lead = period[at] - now
        row[ETS] = row[PLAIN] = level + smoothing.ets_change(state, lead)
        row[THETA], row[FLAT], row[DRIFT] = theta + slope / 2 * lead, level, level + slope * lead
        usual = np.sqrt(variance * (1 + (period[at] - origin - 1) * alpha**2))
        # After a long gap, a restless series would otherwise seem able to be anywhere.
        stale = min(
            np.sqrt(variance * (1 + (lead - 1) * alpha**2) + (slope * (origin - now) / 2) ** 2),
            abs(level) / 2,
        )
        row[ERROR], row[MEMORY] = max(usual, stale), alpha


@helper
def _with_seasons(row: Floats, place: int, seasons: Ints, indices: Floats, additive: bool) -> None:
    for at, season in enumerate(seasons):
        index = indices[at, place % season]
        for column in range(len(row)):
            if column < PLAIN or column >= MEANS:
                row[column] = row[column] + index if additive else row[column] * index
