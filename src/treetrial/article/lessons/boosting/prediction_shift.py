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


def measure(draw: Draw) -> Points:
    test = draw.classes()
    shape: dict[str, Any] = {
        "n_estimators": draw.size(200, 10),
        "learning_rate": 0.05,
        "random_strength": 0,
    }
    quiet = {
        "thread_count": 1,
        "verbose": False,
        "allow_writing_files": False,
        "random_state": draw.seed,
    }
    for rows in 100, 300, 1000, 3000:
        train = draw.classes(rows)
        ours = [
            test.loss(OrderedGBDTClassifier(boosting=mode, **draw.settings(**shape)).fit(*train))
            for mode in MODES
        ]
        theirs = [
            test.loss(
                CatBoostClassifier(
                    boosting_type=mode.title(),
                    border_count=32,
                    leaf_estimation_iterations=1,
                    **shape,
                    **quiet,
                ).fit(*train)
            )
            for mode in MODES
        ]
        yield from ((LOSS, mode, rows, loss) for mode, loss in zip(MODES, ours, strict=True))
        yield GAIN, "OrderedGBDT", rows, 1 - ours[1] / ours[0]
        yield GAIN, "CatBoost", rows, 1 - theirs[1] / theirs[0]


def claims(found: Found) -> Claims:
    for name in "OrderedGBDT", "CatBoost":
        few, many = found(GAIN, name, 300), found(GAIN, name, 3000)
        yield f"{name}: ordered boosting is better on few rows", "its lead at 300 rows", few
        yield f"{name}: the lead fades with more rows", "its lead, 300 rows less 3,000", few - many
