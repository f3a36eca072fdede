"""Each plain twin is the oracle for its fast learner, through the public interface alone."""

import ast
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT

from treetrial import learners
from treetrial.learners import reference

# A task is its number of classes.
tasks = pytest.mark.parametrize("classes", [0, 2, 3], ids=["regression", "binary", "multiclass"])
classifications = pytest.mark.parametrize("classes", [2, 3])
seeds = pytest.mark.parametrize("seed", range(3))


def table(seed, classes, rows=60, levels=(0, 0, 7), missing=0.0):
    """X, y and new rows. A column has so many whole values, or with 0 is continuous."""
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [rng.integers(k, size=2 * rows) if k else rng.normal(size=2 * rows) for k in levels]
    ).astype(float)
    z = (X - X.mean(axis=0)) / X.std(axis=0)
    y = z[:, 0] + z[:, 1] * z[:, -1] + np.sin(3 * z[:, -1]) + rng.normal(0, 0.7, 2 * rows)
    if classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
    X[rng.random(X.shape) < missing] = np.nan
    return X[:rows], y[:rows], X


def frame(X, categorical):
    return pd.DataFrame(X).astype(dict.fromkeys(categorical, "category"))


def fast(name, classes, **params):
    return getattr(learners, name + ("Classifier" if classes else "Regressor"))(**params)


def criterion(classes):
    return "gini" if classes else "squared_error"


def loss(classes):
    return "log_loss" if classes else "squared_error"


def predictions(model, X, classes):
    return model.predict_proba(X) if classes else model.predict(X)


def assert_agree(model, twin, X, classes, categorical=()):
    expected = predictions(twin, X, classes)
    actual = predictions(model, frame(X, categorical), classes)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9, equal_nan=False)


def compare(name, classes, data, params, categorical=(), fast_only=None, **twin_only):
    X, y, new = data
    model = fast(name, classes, **params, **fast_only or {}).fit(frame(X, categorical), y)
    twin = getattr(reference, name)(**params, **twin_only)
    if hasattr(twin, "categorical"):
        twin.categorical = categorical
    assert_agree(model, twin.fit(X, y), new, classes, categorical)
    return model, twin


@seeds
@classifications
@pytest.mark.parametrize(("max_depth", "missing"), [(None, 0), (None, 0.1), (2, 0.1)])
def test_id3(seed, classes, max_depth, missing):
    data = table(seed, classes, levels=(3, 2, 4, 5), missing=missing)
    compare("ID3", classes, data, {"max_depth": max_depth}, categorical=(0, 1, 2, 3))


@pytest.mark.parametrize("seed", range(5))
@classifications
@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize(
    "params", [{}, {"prune": False}, {"min_samples_leaf": 1, "confidence": 0.1}], ids=str
)
def test_c45(seed, classes, missing, params):
    data = table(seed, classes, rows=90, levels=(0, 3, 2, 4, 8), missing=missing)
    compare("C45", classes, data, params, categorical=(1, 2, 3))


@seeds
@tasks
@pytest.mark.parametrize(
    "params", [{}, {"max_depth": 3, "min_samples_leaf": 5}, {"ccp_alpha": 0.023}], ids=str
)
def test_cart(seed, classes, params):
    X, y, new = table(seed, classes)
    weights = np.random.default_rng(seed).choice([0, 0.5, 1, 3], len(y)) if seed else None
    twin = reference.CART(criterion=criterion(classes), **params).fit(X, y, weights)
    assert_agree(fast("CART", classes, **params).fit(X, y, weights), twin, new, classes)


def fast_bootstraps(X, trees, seed):
    """With a class for each row and no splits, the class shares are the shares of the draws."""
    totals = [np.zeros(len(X))]
    for count in range(1, trees + 1):
        probe = learners.BaggingClassifier(n_estimators=count, min_gain=1, random_state=seed)
        totals.append(probe.fit(X, np.arange(len(X))).predict_proba(X[:1])[0] * count * len(X))
    return np.diff(totals, axis=0).round()


@tasks
@pytest.mark.parametrize(
    ("name", "params"),
    [("Bagging", {}), ("RandomForest", {"max_features": 3, "max_depth": 3, "min_samples_leaf": 3})],
)
def test_bagging_on_the_same_bootstraps(classes, name, params):
    X, y, new = table(0, classes)
    params = params | {"n_estimators": 4, "random_state": 7}
    model = fast(name, classes, oob_score=True, **params).fit(X, y)
    twin = getattr(reference, name)(criterion=criterion(classes), **params)
    twin.bootstraps = lambda n, rng: fast_bootstraps(X, trees=4, seed=7)
    assert_agree(model, twin.fit(X, y), new, classes)
    out_of_bag = model.oob_prediction_.reshape(len(X), -1)
    np.testing.assert_allclose(out_of_bag, twin.oob_prediction_, rtol=0, atol=1e-9)


def test_both_bootstraps_miss_37_percent_of_the_rows():
    X, y, _ = table(0, 2, rows=10_000, levels=(2, 2))
    params = {"n_estimators": 1, "random_state": 0}
    for model in fast("Bagging", 2, oob_score=True, **params), reference.Bagging(**params):
        drawn = np.isnan(model.fit(X, y).oob_prediction_)
        assert 1 - drawn.mean() == pytest.approx(1 / np.e, abs=0.015)


@pytest.mark.parametrize("classes", [0, 2])
def test_forests_with_their_own_draws_agree_within_sampling_error(classes):
    """The default forest draws one of these four columns for quantities, and two for classes."""
    X, y, _ = table(0, classes, rows=40, levels=(2, 2, 2, 2))
    params, trees, more = {"max_depth": 2, "random_state": 0}, 400, 2000
    model = fast("RandomForest", classes, n_estimators=more, n_jobs=1, **params).fit(X, y)
    twin = reference.RandomForest(criterion=criterion(classes), n_estimators=trees, **params)
    each = np.array([tree.predict(X) for tree in twin.fit(X, y).trees_])
    error = each.std(axis=0) * np.sqrt(1 / trees + 1 / more)
    difference = predictions(model, X, classes).reshape(len(X), -1) - each.mean(axis=0)
    assert np.abs(difference / error).max() < 4


def test_a_forest_draws_on_past_constant_columns():
    X, y, new = table(0, 0, rows=20)
    X, new = (np.pad(each[:, :1], [(0, 0), (2, 2)]) for each in (X, new))
    params = {"n_estimators": 3, "max_features": 1, "random_state": 7}
    twin = reference.RandomForest(criterion="squared_error", **params)
    twin.bootstraps = lambda n, rng: fast_bootstraps(X, trees=3, seed=7)
    assert_agree(fast("RandomForest", 0, **params).fit(X, y), twin.fit(X, y), new, 0)


@seeds
@classifications
@pytest.mark.parametrize(
    "params", [{}, {"max_depth": 2, "learning_rate": 0.5}, {"max_depth": None}], ids=str
)
def test_adaboost(seed, classes, params):
    model, twin = compare("AdaBoost", classes, table(seed, classes), params | {"n_estimators": 6})
    np.testing.assert_allclose(model.estimator_weights_, twin.estimator_weights_, rtol=1e-9)


@seeds
@tasks
def test_gbdt(seed, classes):
    params = {"n_estimators": 4, "learning_rate": 0.4, "max_depth": 1 + seed}
    compare("GBDT", classes, table(seed, classes), params, loss=loss(classes))


@tasks
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize(
    "params",
    [{}, {"reg_lambda": 0, "min_child_weight": 2.1}, {"reg_lambda": 3, "gamma": 0.7}],
    ids=str,
)
def test_newton_gbdt(classes, missing, params):
    X, y, new = table(1, classes, missing=missing)
    new = np.vstack([new, table(2, classes, missing=0.3)[0]])
    params = params | {"n_estimators": 4, "max_depth": 4}
    compare("NewtonGBDT", classes, (X, y, new), params, loss=loss(classes))


@seeds
@tasks
@pytest.mark.parametrize(
    "params",
    [
        {"max_leaves": 6},
        {"max_bins": 13, "max_leaves": 9, "max_depth": 4},
        # With lambda a column often gains nothing, so deeper trees would meet the shortcut below.
        {"max_leaves": 2, "reg_lambda": 5},
    ],
    ids=str,
)
def test_hist_gbdt(seed, classes, params):
    params = params | {"n_estimators": 4, "learning_rate": 0.4, "min_samples_leaf": 8}
    compare("HistGBDT", classes, table(seed, classes, rows=200), params, loss=loss(classes))


def test_only_the_fast_hist_gbdt_skips_a_column_that_gained_nothing_in_the_parent():
    X, y = np.tile([[0.0, 0], [0, 1], [1, 0], [1, 1]], (20, 1)), np.tile([0.0, 2, 5, 3], 20)
    params = {"n_estimators": 1, "learning_rate": 1.0}
    assert reference.HistGBDT(**params).fit(X, y).predict(X[:4]) == pytest.approx([0, 2, 5, 3])
    assert fast("HistGBDT", 0, **params).fit(X, y).predict(X[:4]) == pytest.approx([1, 1, 4, 4])


@tasks
@pytest.mark.parametrize(
    ("rows", "max_bins", "categorical"),
    [(50, 255, (2,)), (135, 255, (2,)), (301, 16, ())],
    ids=["one supporting model", "two", "three"],
)
def test_ordered_gbdt(classes, rows, max_bins, categorical):
    params = {"n_estimators": 3, "learning_rate": 0.5, "max_depth": 3, "prior_strength": 2}
    params |= {"max_bins": max_bins, "random_state": rows}
    data = table(0, classes, rows, levels=(0, 5, 9))
    data[2][-1, 2] = 99  # a level that training never saw
    quiet = {"random_strength": 0}
    compare("OrderedGBDT", classes, data, params, categorical, quiet, loss=loss(classes))


def test_a_tree_prints_itself():
    X, y = np.array([[0.0], [1.0], [np.nan]]), np.array([0, 1, 1])
    twin = reference.ID3().fit(X, y)
    assert twin.predict(X).tolist() == y.tolist()
    assert str(twin.tree_).splitlines()[::2] == ["if x0 = 0:", "if x0 = 1:", "if x0 is missing:"]
    twin = reference.NewtonGBDT(n_estimators=1, reg_lambda=0).fit(X, 3.0 * y)
    assert str(twin.trees_[0][0]) == (
        "if x0 < 0.5:\n    predict -2\nif x0 >= 0.5 or missing:\n    predict 1"
    )


def test_the_twins_share_no_code_with_the_fast_learners():
    for file in Path(reference.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            for name in [node.module] if isinstance(node, ast.ImportFrom) else names:
                plain = name.split(".")[0] in {"numpy", *sys.stdlib_module_names}
                assert plain or name.startswith(reference.__name__), f"{file.name} imports {name}"


def test_the_example_in_the_docs_prints_what_the_docs_say(capsys):
    page = (ROOT / "docs/learners.md").read_text(encoding="utf-8")
    section = page.split("## Read the plain twins first")[1]
    code, printed = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[:2]
    exec(code, {})
    assert capsys.readouterr().out == printed
    for link in re.findall(r"\]\((\.\./[^)]+)\)", page):
        assert (ROOT / "docs" / link).exists(), link
