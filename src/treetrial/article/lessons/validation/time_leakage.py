"""Two ways to flatter a forecast

Thirty series drift together and apart, and some days are good for all. A random split lets the
model see the other shops on the very day that it is asked about. A rolling mean that is not shifted
holds the answer itself. Each method reports an error; then its model meets the following weeks,
with only the past to go on.
"""

import numpy as np
import pandas as pd

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw, Sample
from treetrial.learners.hist_gbdt import HistGBDTRegressor

ERROR = "What was promised, and what happened"
PANELS = {ERROR: ("", "RMSE")}


def measure(draw: Draw) -> Points:
    random, shape = draw.random, (200, draw.size(30, 4))
    own_drift = random.normal(0, 0.4, shape).cumsum(axis=0)
    drift = own_drift + random.normal(0, 0.4, (200, 1)).cumsum(axis=0)
    level = 50 + random.normal(0, 8, shape[1]) + drift
    sales = pd.DataFrame(level + random.normal(0, 2, (200, 1)) + random.normal(0, 3, shape))
    day, y = np.indices(shape)[0].ravel(), sales.to_numpy().ravel()
    honest, peeking = (
        np.column_stack([day, sales.shift(lag).rolling(3).mean().to_numpy().ravel()])
        for lag in (1, 0)
    )
    past, by_chance = day < 160, random.random(len(day)) < 0.25
    for method, X, held in (
        ("forward split", honest, day >= 120),
        ("random split", honest, by_chance),
        ("unshifted mean", peeking, day >= 120),
    ):
        fitted = past & ~held
        model = HistGBDTRegressor(max_leaves=16, **draw.settings()).fit(X[fitted], y[fitted])
        yield ERROR, "reported", method, Sample(X[past & held], y[past & held]).loss(model)
        yield ERROR, "in use", method, Sample(honest[~past], y[~past]).loss(model)


def claims(found: Found) -> Claims:
    def flattery(method: str) -> np.ndarray:
        return found(ERROR, "in use", method) - found(ERROR, "reported", method)

    meaning = "RMSE in use less reported, beyond the forward split's"
    forward = flattery("forward split")
    yield "A random split flatters", meaning, flattery("random split") - forward
    yield "An unshifted mean flatters", meaning, flattery("unshifted mean") - forward
