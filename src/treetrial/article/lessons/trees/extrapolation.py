"""A tree cannot follow a trend

Every leaf is a constant, so beyond the last day that it saw a tree repeats its last answer. Take a
straight line out first and add it back afterwards, and the tree has only the weekly pattern to
learn. Sales here grow by 0.2 a day for 300 days, and the next 112 are forecast.
"""

import numpy as np

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw
from treetrial.learners.hist_gbdt import HistGBDTRegressor

FORECAST, ERROR = "The forecast", "Its error"
PANELS = {FORECAST: ("days ahead, at most", "mean sales"), ERROR: ("days ahead, at most", "RMSE")}


def measure(draw: Draw) -> Points:
    day = np.arange(420)
    X = np.column_stack([day, day % 7])
    y = 40 + 0.2 * day + 8 * (day % 7 >= 5) + draw.random.normal(0, 3, 420)
    past = day < 300
    line = np.polynomial.Polynomial.fit(day[past], y[past], 1)(day)
    model = HistGBDTRegressor(max_leaves=4, min_samples_leaf=10, **draw.settings())
    forecasts = {
        "trees": model.fit(X[past], y[past]).predict(X),
        "trees, detrended": line + model.fit(X[past], (y - line)[past]).predict(X),
        "the line alone": line,
    }
    for ahead in 28, 56, 84, 112:
        days = slice(272 + ahead, 300 + ahead)
        for name, each in (forecasts | {"actual": y}).items():
            yield FORECAST, name, ahead, each[days].mean()
        for name, each in forecasts.items():
            yield ERROR, name, ahead, np.square(each - y)[days].mean() ** 0.5


def claims(found: Found) -> Claims:
    margin = found(ERROR, "trees", 112) - found(ERROR, "trees", 28)
    yield "Trees fall ever further behind", "RMSE, 112 days ahead less 28", margin
    margin = found(ERROR, "trees", 112) - found(ERROR, "trees, detrended", 112)
    yield "Detrending cures that", "RMSE at 112 days, plain less detrended", margin
    margin = found(ERROR, "the line alone", 112) - found(ERROR, "trees, detrended", 112)
    yield "The trees still add to the line", "RMSE at 112 days, the line less both", margin
