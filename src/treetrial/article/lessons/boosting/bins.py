"""Bins in place of values

An exact search weighs a cut between every two rows of a node, in every column. A histogram search
first puts each column into a few ranges, and weighs only the cuts between those. It adds up the
rows of the smaller child and gets the larger by subtraction. Work here is rows visited plus cuts
weighed, on 20,000 rows.
"""

import numpy as np

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw
from treetrial.article.lessons.work import exact_work, histogram_work
from treetrial.learners.hist_gbdt import HistGBDTRegressor
from treetrial.learners.newton_gbdt import NewtonGBDTRegressor

SEEDS = 10
ERROR, WORK = "What binning costs", "What it saves"
PANELS = {ERROR: ("max_bins", "test RMSE"), WORK: ("max_bins", "millions of operations")}
DEPTH = 5


def measure(draw: Draw) -> Points:
    train = draw.quantities(20_000, noise=1)
    test = draw.quantities(noise=1)
    shape = draw.settings(max_depth=DEPTH, min_samples_leaf=20, reg_lambda=1)
    exact = NewtonGBDTRegressor(learning_rate=0.1, **shape).fit(*train)
    for bins in 2, 4, 8, 16, 64, 255:
        binned = HistGBDTRegressor(max_bins=bins, max_leaves=2**DEPTH, **shape).fit(*train)
        yield ERROR, "histogram", bins, test.loss(binned)
        yield ERROR, "exact", bins, test.loss(exact)
        yield WORK, "histogram", bins, np.sum(histogram_work(binned.trees_, 10, 10 * bins)) / 1e6
        yield WORK, "exact", bins, exact_work(exact.trees_, 10) / 1e6


def claims(found: Found) -> Claims:
    exact = found(ERROR, "exact", 255)
    margin = 1.01 - found(ERROR, "histogram", 255) / exact
    yield "255 bins cost under 1% in error", "0.01 less the relative rise in RMSE", margin
    yield "Very few bins do cost", "RMSE, 4 bins less exact", found(ERROR, "histogram", 4) - exact
    margin = 0.5 - found(WORK, "histogram", 255) / found(WORK, "exact", 255)
    yield "Bins save over half the work", "0.5 less the share of the exact search's work", margin
