"""Three ways to spend a tree's leaves

A level-wise tree splits every node of one depth before the next. A leaf-wise tree always splits the
leaf that gains most, and so grows lopsided. A symmetric tree asks one question of a whole level.
With equal leaves, the freer shape should fit faster, and on 2,000 rows it may also overfit sooner.
"""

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
        models = {
            f"{order}-wise": HistGBDTRegressor(
                growth=order, max_leaves=2**depth, min_samples_leaf=1, **usual
            )
            for order in ("level", "leaf")
        }
        for name, model in (
            models | {"symmetric": OrderedGBDTRegressor(boosting="plain", max_depth=depth, **usual)}
        ).items():
            model.fit(*train, eval_set=valid)
            yield FIT, name, 2**depth, (2 * model.history_["train"][29]) ** 0.5
            yield TEST, name, 2**depth, test.loss(model)


def claims(found: Found) -> Claims:
    yield (
        "Leaf-wise growth fits faster",
        "training RMSE at 32 leaves, level-wise less leaf-wise",
        found(FIT, "level-wise", 32) - found(FIT, "leaf-wise", 32),
    )
    yield (
        "It overfits more on few rows",
        "test RMSE at 64 leaves, leaf-wise less level-wise",
        found(TEST, "leaf-wise", 64) - found(TEST, "level-wise", 64),
    )
    yield (
        "Symmetry acts as a regulariser",
        "test RMSE at 64 leaves, level-wise less symmetric",
        found(TEST, "level-wise", 64) - found(TEST, "symmetric", 64),
    )
