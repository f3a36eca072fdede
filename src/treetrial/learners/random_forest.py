"""Random forests (Breiman 2001, "Random Forests").

Bagging can remove only the part of the variance that its trees do not share. A forest lowers their
correlation: each node draws a fresh subset of the columns, and splits on the best of those. That
one setting is the whole difference. The defaults are the square root of the columns for classes,
and a third of them for quantities.

Departure: as in scikit-learn, a node whose drawn columns are all constant draws on until one varies.
"""

from treetrial.learners.bagging import BaggingClassifier, BaggingRegressor


class RandomForestClassifier(BaggingClassifier):
    max_features: float | str | None = "sqrt"


class RandomForestRegressor(BaggingRegressor):
    max_features: float | str | None = 1 / 3
