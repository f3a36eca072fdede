"""The hand examples, step by step. Every number comes from a function that the learners train with."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.learners.c45 import gain_and_ratio, split_information
from treetrial.learners.common.multiway import contingency, entropy, remaining_entropy
from treetrial.learners.gbdt import GBDTRegressor
from treetrial.learners.hist_gbdt import HistGBDTRegressor
from treetrial.trees.core import derivatives
from treetrial.trees.core.gain import leaf_weight
from treetrial.trees.core.growth import limits
from treetrial.trees.core.predictor import predict_leaves
from treetrial.trees.exact.criteria import (
    GINI,
    NEWTON,
    SQUARED,
    class_costs,
    evaluate_node,
    new_workspace,
    row_of,
    split_gains,
    to_grad_hess,
)
from treetrial.trees.exact.presorting import presort
from treetrial.trees.runtime.chunking import column_major
from treetrial.trees.runtime.thread_pool import SERIAL
from treetrial.trees.symmetric.target_statistics import ordered_statistics

# The articles' settings for their worked examples.
LAMBDA, GAMMA, RATE, PRIOR = 1.0, 100.0, 0.3, 50.0


def _grad_hess(criterion: int, y: pd.Series) -> Floats:
    return to_grad_hess(criterion, y.to_numpy(float), np.ones(len(y)))


def _entries(count: int) -> Floats:
    return np.arange(count, dtype=np.uint64)


def gradients(
    loss: Callable[..., derivatives.Point], y: pd.Series, raw: Floats | float
) -> pd.DataFrame:
    points = map(loss, y, np.broadcast_to(raw, len(y)), np.zeros(len(y)), strict=True)
    return pd.DataFrame(points, y.index, ["loss", "g", "h"])


def mean(y: pd.Series) -> float:
    value = np.empty(1)
    work = new_workspace(SQUARED, len(y), 1)
    evaluate_node(work, limits(len(y)), _grad_hess(SQUARED, y), _entries(len(y)), value)
    return value[0]


def sse(y: pd.Series, prediction: Floats | None = None) -> float:
    """About the prediction, or else about the mean."""
    about = mean(y) if prediction is None else prediction
    return 2 * gradients(derivatives.squared, y, about)["loss"].sum()


def gini(y: pd.Series) -> float:
    costs = np.empty(len(y))
    class_costs(new_workspace(GINI, len(y), 2), _grad_hess(GINI, y), _entries(len(y)), False, costs)
    return costs[-1] / len(y)


def category_splits(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """What ID3, C4.5 and CART see in a split with a branch for each value."""
    rows = {}
    for name in columns:
        counts = contingency(table[name].to_numpy(), table["y"].to_numpy(), np.ones(len(table)), 2)
        gain, ratio = gain_and_ratio(counts)
        rows[name] = {
            "entropy_before": entropy(counts.sum(axis=0)),
            "entropy_after": remaining_entropy(counts),
            "information_gain": gain,
            "split_information": split_information(counts),
            "gain_ratio": ratio,
            "gini_before": gini(table["y"]),
            "gini_after": table.groupby(name)["y"].transform(gini).mean(),
        }
    return pd.DataFrame(rows).T.rename_axis("column")


def _cuts(
    table: pd.DataFrame, name: str, criterion: int, grad_hess: Floats, lam: float
) -> pd.DataFrame:
    column = table[[name]].to_numpy(float)
    entries = presort(column, np.zeros(1, int), SERIAL).entries[0]
    work, (g, h) = new_workspace(criterion, len(table), 1), grad_hess.sum(axis=0)
    split_gains(work, limits(len(table), reg_lambda=lam), grad_hess, entries, g, h)
    values = column[row_of(entries), 0]
    cuts = {"column": name, "threshold": (values[:-1] + values[1:]) / 2}
    cuts |= {"g_left": work.first[:-1], "h_left": work.second[:-1], "gain": work.gains[:-1]}
    return pd.DataFrame(cuts).query("gain > -inf").set_index(["column", "threshold"])


def cart_cuts(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Every candidate cut, with the squared error that it leaves."""
    y = table["y"]
    grad_hess = _grad_hess(SQUARED, y)
    gains = pd.concat(_cuts(table, name, SQUARED, grad_hess, 0)["gain"] for name in columns)
    rows = []
    for (name, threshold), gain in gains.items():
        left, right = y[table[name] <= threshold], y[table[name] > threshold]
        rows.append((mean(left), mean(right), sse(left), sse(right), sse(y) - gain, gain))
    names = ["mean_left", "mean_right", "sse_left", "sse_right", "sse_after", "sse_drop"]
    return pd.DataFrame(rows, gains.index, names)


def newton_cuts(table: pd.DataFrame, columns: list[str], start: float) -> pd.DataFrame:
    """Every candidate cut, with its sums, its leaf weights and its gain after gamma."""
    grad_hess = gradients(derivatives.squared, table["y"], start)[["g", "h"]].to_numpy()
    cuts = pd.concat(_cuts(table, name, NEWTON, grad_hess, LAMBDA) for name in columns)
    cuts[["g_right", "h_right"]] = grad_hess.sum(axis=0) - cuts[["g_left", "h_left"]].to_numpy()
    for side in "left", "right":
        sums = zip(cuts[f"g_{side}"], cuts[f"h_{side}"], strict=True)
        cuts[f"weight_{side}"] = [leaf_weight(g, h, LAMBDA, 0) for g, h in sums]
    cuts["net_gain"] = cuts.pop("gain") - GAMMA
    return cuts


def boosting_round(model: GBDTRegressor, X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """One round of a booster, row by row."""
    start, tree = model.fit(X, y).init_score_[0], model.trees_[0]
    before, prediction = gradients(derivatives.squared, y, start), model.predict(X)
    leaves = predict_leaves(tree, column_major(X.to_numpy(float)))
    steps = {
        "y": y,
        "start": start,
        "g": before["g"],
        "h": before["h"],
        "leaf_weight": tree.values[leaves, 0] / model.learning_rate,
        "prediction": prediction,
        "next_g": gradients(derivatives.squared, y, prediction)["g"],
    }
    return pd.DataFrame(steps)


def histogram(table: pd.DataFrame, column: str, edges: list[float]) -> pd.DataFrame:
    """G and H of each bin, as found in the leaves of a tree that parts them all."""
    bins = np.searchsorted(edges, table[column])[:, None]
    model = HistGBDTRegressor(n_estimators=1, learning_rate=1, min_samples_leaf=1)
    tree = model.fit(bins, table["y"]).trees_[0]
    leaves = predict_leaves(tree, column_major(np.unique(bins)[:, None]))
    h = tree.nodes["weight"][leaves]
    up_to = pd.Index([*edges, np.inf], name="up_to")
    sums = pd.DataFrame({"g": -tree.values[leaves, 0] * h, "h": h})
    return sums.join(sums.cumsum().add_prefix("running_")).set_axis(up_to)


def target_statistics(table: pd.DataFrame, column: str) -> pd.DataFrame:
    levels = pd.factorize(table[column])[0]
    y = np.array(table["y"], float)
    ones = np.ones(len(table))
    with np.errstate(invalid="ignore"):
        plain = ordered_statistics(levels, y, ones, 0, PRIOR)[1][levels]
    ordered = ordered_statistics(levels, y, ones, 1, PRIOR)[0]
    return table[[column, "y"]].assign(plain_mean=plain, ordered_statistic=ordered)
