"""Each look back beside a slow, obvious twin."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from treetrial.features.forecast.windows import Windows


def or_missing(function, values, least=1):
    return function(values) if len(values) >= least else np.nan


@given(st.integers(0, 10**6), st.integers(1, 25))
def test_every_figure_matches_a_dictionary_lookup(seed, span):
    random = np.random.default_rng(seed)
    grid = np.where(random.random((3, 20)) < 0.35, np.nan, 1e6 + random.normal(size=(3, 20)))
    grid[:, 0] = np.nan
    series, origin = random.integers(3, size=30), random.integers(-3, 20, 30)
    period = origin + random.integers(1, 9, 30)
    expected = []
    for own, now, then in zip(series, origin, period, strict=True):
        seen = {at: grid[own, at] for at in range(now + 1) if not np.isnan(grid[own, at])}
        window = [value for at, value in seen.items() if at > now - span]
        cycle = [at for at in range(then, -99, -span) if at <= now]
        old_enough = seen and min(seen) <= now - span + 1
        expected.append(
            [
                seen.get(cycle[0], np.nan),
                or_missing(np.mean, window),
                np.mean(window) if old_enough and window else np.nan,
                or_missing(lambda values: np.std(values, ddof=1), window, 2),
                or_missing(np.mean, [seen[at] for at in cycle[:3] if at in seen]),
                seen[max(seen)] if seen else np.nan,
                now - max(seen) if seen else np.nan,
                now + 1 - min(seen) if seen else 0,
                or_missing(
                    lambda values: pd.Series(values).ewm(alpha=0.2).mean().iloc[-1],
                    [*seen.values()],
                ),
            ]
        )
    past = Windows(grid, series, period, origin)
    found = [
        past.lag(span),
        past.mean(span),
        past.mean(span, True),
        past.spread(span),
        past.cycle_mean(span, 3),
        past.last(),
        past.since(),
        past.age(),
        past.smoothed(0.2),
    ]
    np.testing.assert_allclose(np.column_stack(found), expected, rtol=0, atol=1e-7)
