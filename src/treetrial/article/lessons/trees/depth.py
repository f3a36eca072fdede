"""One tree, and how it overfits

A tree keeps cutting until every leaf is pure, and by then it has learnt the noise. There are three
ways to stop it: limit its depth, require some rows in each leaf, or grow it whole and prune the
weakest links. Here CART learns a smooth function from 1,000 rows whose noise has a standard
deviation of 2.
"""

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw
from treetrial.learners.cart import CARTRegressor

PANELS = {
    "Depth": ("max_depth", "RMSE"),
    "Leaf size": ("min_samples_leaf", "RMSE"),
    "Pruning": ("ccp_alpha", "RMSE"),
}
SETTINGS: dict[str, list[float]] = {
    "Depth": [1, 2, 4, 6, 8, 12, 20],
    "Leaf size": [1, 2, 5, 10, 20, 50, 100],
    "Pruning": [0, 0.01, 0.03, 0.1, 0.3, 1],
}


def measure(draw: Draw) -> Points:
    train, test = draw.quantities(1000), draw.quantities()
    for panel, (parameter, _) in PANELS.items():
        for value in SETTINGS[panel]:
            tree = CARTRegressor(**draw.settings()).set_params(**{parameter: value}).fit(*train)
            yield panel, "training", value, train.loss(tree)
            yield panel, "test", value, test.loss(tree)


def claims(found: Found) -> Claims:
    whole = found("Leaf size", "test", 1)
    claim = "A deeper tree fits its training rows better"
    margin = found("Depth", "training", 6) - found("Depth", "training", 20)
    yield claim, "training RMSE, depth 6 less depth 20", margin
    margin = found("Depth", "test", 20) - found("Depth", "test", 6)
    yield "Past some depth it predicts worse", "test RMSE, depth 20 less depth 6", margin
    margin = whole - found("Leaf size", "test", 10)
    yield "Larger leaves help", "test RMSE, 1 row a leaf less 10", margin
    margin = whole - found("Pruning", "test", 0.1)
    yield "Pruning helps", "test RMSE, unpruned less alpha 0.1", margin
