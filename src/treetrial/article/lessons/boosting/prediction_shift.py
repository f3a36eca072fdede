"""Ordered boosting

In plain boosting a row's gradient comes from a model that has already learnt that row, so it is
smaller than a new row's would be. Ordered boosting judges splits on gradients from models that saw
only earlier rows. The shift should matter most when rows are few. Both run 200 rounds at depth 6,
with no noise on the scores. CatBoost is the second opinion.
"""

from typing import Any

from catboost import CatBoostClassifier

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw
from treetrial.learners.ordered_gbdt import OrderedGBDTClassifier

LOSS, GAIN = "OrderedGBDT's test loss", "Ordered boosting's lead"
PANELS = {
    LOSS: ("training rows", "log loss"),
    GAIN: ("training rows", "share of plain boosting's loss"),
}
MODES = "plain", "ordered"
CATBOOST = {"border_count": 32, "leaf_estimation_iterations": 1}
QUIET = {"thread_count": 1, "verbose": False, "allow_writing_files": False}


def measure(draw: Draw) -> Points:
    test = draw.classes()
    rounds = draw.size(200, 10)
    shape: dict[str, Any] = {"n_estimators": rounds, "learning_rate": 0.05, "random_strength": 0}
    catboost = shape | CATBOOST | QUIET | {"random_state": draw.seed}
    for rows in 100, 300, 1000, 3000:
        train = draw.classes(rows)
        ours, theirs = {}, {}
        for mode in MODES:
            model = OrderedGBDTClassifier(boosting=mode, **draw.settings(**shape))
            ours[mode] = test.loss(model.fit(*train))
            library = CatBoostClassifier(boosting_type=mode.title(), **catboost)
            theirs[mode] = test.loss(library.fit(*train))
            yield LOSS, mode, rows, ours[mode]
        yield GAIN, "OrderedGBDT", rows, 1 - ours["ordered"] / ours["plain"]
        yield GAIN, "CatBoost", rows, 1 - theirs["ordered"] / theirs["plain"]


def claims(found: Found) -> Claims:
    for name in "OrderedGBDT", "CatBoost":
        few, many = found(GAIN, name, 300), found(GAIN, name, 3000)
        yield f"{name}: ordered boosting is better on few rows", "its lead at 300 rows", few
        yield f"{name}: the lead fades with more rows", "its lead, 300 rows less 3,000", few - many
