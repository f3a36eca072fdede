"""Where a missing value goes

At each split a booster tries sending the missing rows either way, and keeps the better. That should
beat filling in the mean when a gap itself means something: here, that the value was high. But the
direction is learnt from the gaps in training, and a broken feed later makes gaps that mean nothing.
"""

import numpy as np

from treetrial.arrays import Floats
from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw, Sample
from treetrial.learners.hist_gbdt import HistGBDTRegressor

SAME, JUMP = "The same gaps in training and test", "Random gaps appear after training"
PANELS = {SAME: ("what goes missing", "test RMSE"), JUMP: ("share of new gaps", "test RMSE")}


def measure(draw: Draw) -> Points:
    train, test = draw.quantities(2000, noise=1), draw.quantities(noise=1)

    def hidden(X: Floats, chance: Floats | float) -> Floats:
        return np.where(draw.random.random(X.shape) < chance, np.nan, X)

    for cause in "random values", "high values":
        X, new = (
            hidden(each.X, 0.2 if cause == "random values" else 0.8 * (each.X > 0.75))
            for each in (train, test)
        )
        fillers = ("learned direction", np.nan), ("mean imputed", np.nanmean(X, axis=0))
        for method, filler in fillers:
            model = HistGBDTRegressor(max_leaves=12, **draw.settings())
            model.fit(np.where(np.isnan(X), filler, X), train.y)
            trials: list[tuple[str, float | str, Floats]] = [(SAME, cause, new)]
            if cause == "high values":
                trials += [(JUMP, share, hidden(new, share)) for share in (0, 0.1, 0.3, 0.5)]
            for panel, x, rows in trials:
                filled = Sample(np.where(np.isnan(rows), filler, rows), test.y)
                yield panel, method, x, filled.loss(model)


def claims(found: Found) -> Claims:
    for cause in "high values", "random values":
        claim = f"A learned direction beats imputing when {cause} go missing"
        margin = found(SAME, "mean imputed", cause) - found(SAME, "learned direction", cause)
        yield claim, "RMSE, imputed less learned", margin
    for method in "learned direction", "mean imputed":
        margin = found(JUMP, method, 0.3) - found(JUMP, method, 0)
        yield f"New gaps hurt the {method} model", "RMSE, 30% new gaps less none", margin
