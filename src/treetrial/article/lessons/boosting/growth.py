"""Three ways to spend a tree's leaves

A level-wise tree splits every node of one depth before the next. A leaf-wise tree always splits the
leaf that gains most, and so grows lopsided. A symmetric tree asks one question of a whole level.
With equal leaves, the freer shape should fit faster, and on 2,000 rows it may also overfit sooner.
"""

from typing import Any

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw
from treetrial.learners.hist_gbdt import HistGBDTRegressor
from treetrial.learners.ordered_gbdt import OrderedGBDTRegressor

FIT, TEST = "After 30 rounds", "With early stopping"
PANELS = {FIT: ("leaves", "training RMSE"), TEST: ("leaves", "test RMSE")}


def measure(draw: Draw) -> Points:
    train, valid, test = draw.quantities(2000), draw.quantities(1000), draw.quantities()
    usual = draw.settings(n_estimators=1000, early_stopping_rounds=30, reg_lambda=3)
    for depth in 2, 3, 4, 5, 6:
        size: dict[str, Any] = {"max_leaves": 2**depth, "min_samples_leaf": 1, **usual}
        models = {
            "level-wise": HistGBDTRegressor(growth="level", **size),
            "leaf-wise": HistGBDTRegressor(growth="leaf", **size),
            "symmetric": OrderedGBDTRegressor(boosting="plain", max_depth=depth, **usual),
        }
        for name, model in models.items():
            model.fit(*train, eval_set=valid)
            yield FIT, name, 2**depth, (2 * model.history_["train"][29]) ** 0.5
            yield TEST, name, 2**depth, test.loss(model)


def claims(found: Found) -> Claims:
    claim = "Leaf-wise growth fits faster"
    margin = found(FIT, "level-wise", 32) - found(FIT, "leaf-wise", 32)
    yield claim, "training RMSE at 32 leaves, level-wise less leaf-wise", margin
    claim = "It overfits more on few rows"
    margin = found(TEST, "leaf-wise", 64) - found(TEST, "level-wise", 64)
    yield claim, "test RMSE at 64 leaves, leaf-wise less level-wise", margin
    claim = "Symmetry acts as a regulariser"
    margin = found(TEST, "level-wise", 64) - found(TEST, "symmetric", 64)
    yield claim, "test RMSE at 64 leaves, level-wise less symmetric", margin
