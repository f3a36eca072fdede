"""Bias, variance and noise

Train the same model on many samples of 400 rows. Its squared error is the distance of its average
from the truth, plus its scatter about that average, plus noise that nothing could predict.
Averaging attacks the scatter. Boosting starts from stiff little trees and attacks the distance.
"""

import numpy as np

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw, friedman
from treetrial.learners.bagging import BaggingRegressor
from treetrial.learners.cart import CARTRegressor
from treetrial.learners.gbdt import GBDTRegressor
from treetrial.learners.random_forest import RandomForestRegressor

SEEDS = 10
PARTS = "The parts of the squared error"
PANELS = {PARTS: ("", "mean squared error")}


def measure(draw: Draw) -> Points:
    test, samples = draw.quantities(500), [draw.quantities(400) for _ in range(draw.size(12, 3))]
    truth = friedman(test.X)
    models = {
        "small tree": CARTRegressor(max_depth=3),
        "whole tree": CARTRegressor(),
        "bagging": BaggingRegressor(n_estimators=50),
        "forest": RandomForestRegressor(n_estimators=50, max_features=3),
        "boosting": GBDTRegressor(max_depth=3),
    }
    for name, model in models.items():
        model.set_params(**draw.settings())
        guesses = np.array([model.fit(*each).predict(test.X) for each in samples])
        variance = guesses.var(axis=0, ddof=1).mean()
        # The mean of a few fits still holds some of their variance.
        squared_bias = np.square(guesses.mean(axis=0) - truth).mean() - variance / len(samples)
        yield PARTS, "bias²", name, squared_bias
        yield PARTS, "variance", name, variance
        yield PARTS, "noise", name, np.square(test.y - truth).mean()


def claims(found: Found) -> Claims:
    for claim, part, more, less in [
        ("Bagging lowers a tree's variance", "variance", "whole tree", "bagging"),
        ("A forest lowers it further", "variance", "bagging", "forest"),
        ("The forest pays for that in bias", "bias²", "forest", "bagging"),
        ("Boosting lowers a small tree's bias", "bias²", "small tree", "boosting"),
    ]:
        margin = found(PARTS, part, more) - found(PARTS, part, less)
        yield claim, f"{part}, {more} less {less}", margin
