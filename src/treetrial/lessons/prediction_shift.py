"""Ordered boosting

In plain boosting a row's gradient comes from a model that has already learnt that row, so it is
smaller than a new row's would be. Ordered boosting judges splits on gradients from models that saw
only earlier rows. The shift should matter most when rows are few. Both run 200 rounds at depth 6,
with no noise on the scores.
"""

from treetrial.learners.ordered_gbdt import OrderedGBDTClassifier
from treetrial.lessons.course import Claims, Found, Points
from treetrial.lessons.samples import Draw

SEEDS = 30
LOSS, GAIN = "Test loss", "Ordered boosting's lead"
PANELS = {
    LOSS: ("training rows", "log loss"),
    GAIN: ("training rows", "share of plain boosting's loss"),
}


def measure(draw: Draw) -> Points:
    test = draw.classes()
    for rows in 100, 300, 1000, 3000, 10_000:
        train, shape = (
            draw.classes(rows),
            draw.settings(n_estimators=draw.size(200, 10), learning_rate=0.05, random_strength=0),
        )
        losses = {
            mode: test.loss(OrderedGBDTClassifier(boosting=mode, **shape).fit(*train))
            for mode in ("plain", "ordered")
        }
        yield from ((LOSS, mode, rows, loss) for mode, loss in losses.items())
        yield GAIN, "ordered", rows, 1 - losses["ordered"] / losses["plain"]


def claims(found: Found) -> Claims:
    yield (
        "Ordered boosting is better on few rows",
        "its lead at 300 rows",
        found(GAIN, "ordered", 300),
    )
    yield (
        "The lead fades with more rows",
        "its lead, 300 rows less 10,000",
        found(GAIN, "ordered", 300) - found(GAIN, "ordered", 10_000),
    )
