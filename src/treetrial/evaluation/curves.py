"""The points behind the report's plots."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.data.classes import Classes
from treetrial.evaluation.metrics.ranking import counts_at_each_score
from treetrial.evaluation.predictions import Predictions, in_base

MOST_POINTS = 300
type Curve = tuple[str, Floats, Floats]


def curves_table(
    scored: Iterable[Predictions], classes: Classes | None, times: pd.Series | None
) -> pd.DataFrame:
    """Each model's curves on the test rows. `times` are given for a forecast."""
    frames = []
    for each in in_base(scored, "test"):
        curves = _classification(each, classes) if classes else _regression(each, times)
        losses = np.array(each.fit_info["curve"])
        for name, x, y in [*curves, ("learning", np.arange(1, len(losses) + 1), losses)]:
            spaced = np.linspace(0, len(x) - 1, min(len(x), MOST_POINTS))
            kept = np.unique(spaced.round().astype(int))
            points = {"model": each.model, "curve": name, "x": x[kept], "y": y[kept]}
            frames.append(pd.DataFrame(points))
    return pd.concat(frames).astype({"x": float, "y": float})


def _classification(each: Predictions, classes: Classes) -> Iterator[Curve]:
    truth, scores = each.target[:, None] == np.arange(len(classes.names)), each.predicted
    # With no positive class, every class's scores are pooled.
    chosen = slice(None) if classes.positive is None else classes.positive
    repeats = len(classes.names) if classes.positive is None else 1
    weights = None if each.weights is None else each.weights.repeat(repeats)
    truth, scores = truth[:, chosen].ravel(), scores[:, chosen].ravel()
    found, wrong = (part.cumsum() for part in counts_at_each_score(truth, scores, weights)[1:])
    recall = found / (found[-1] or 1)
    hits = np.diff(found, prepend=0) > 0
    yield "precision_recall", recall[hits], (found / (found + wrong))[hits]
    yield "roc", np.append(0, wrong / wrong[-1]), np.append(0, recall)


def confusion_table(scored: Iterable[Predictions], classes: Classes | None) -> pd.DataFrame:
    """Test rows by true class and likeliest class."""
    rows = []
    for each in in_base(scored, "test"):
        if classes:
            counted = pd.crosstab(each.target, each.predicted.argmax(axis=1)).stack()
            for (actual, predicted), count in counted[counted > 0].items():
                rows.append((each.model, classes.names[actual], classes.names[predicted], count))
    return pd.DataFrame(rows, columns=["model", "actual", "predicted", "rows"])


def _regression(each: Predictions, times: pd.Series | None) -> Iterator[Curve]:
    order = np.argsort(each.predicted, kind="stable")
    yield "predicted_actual", each.predicted[order], each.target[order]
    if times is not None:
        dated = times.dtype.kind == "M"
        moments = (times.astype("int64") / 1e6 if dated else times).to_numpy()
        # Where origins overlap, each period is shown by its latest forecast.
        latest = ~pd.Index(each.rows).duplicated("last")
        values = pd.DataFrame({"actual": each.target, "forecast": each.predicted})
        totals = values[latest].groupby(moments[latest]).sum()
        axis = "date" if dated else "period"
        for name, total in totals.iloc[-MOST_POINTS:].items():
            yield f"{name}_by_{axis}", total.index.to_numpy(), total.to_numpy()
