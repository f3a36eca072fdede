"""What every learner promises."""

import json

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, mixed_table
from numba import typeof
from sklearn.base import clone, is_classifier
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from treetrial import learners

matplotlib.use("agg")
NAMES = [name for name in learners.__all__ if name != "load"]
X, QUANTITY = mixed_table()
every_learner = pytest.mark.parametrize("name", NAMES)


def make(name, **wanted):
    model = getattr(learners, name)()
    wanted = {"n_estimators": 12, "random_state": 0} | wanted
    return model.set_params(**{k: v for k, v in wanted.items() if k in model.get_params()})


def target(model, quantity=QUANTITY):
    return (
        np.array(["low", "mid", "top"])[np.digitize(quantity, [0, 1.5])]
        if is_classifier(model)
        else quantity
    )


def output(model, rows=X):
    return model.predict_proba(rows) if is_classifier(model) else model.predict(rows)


@every_learner
def test_scikit_learns_checks(name):
    excused = {}
    if name.startswith("Ordered"):
        excused = dict.fromkeys(
            (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")),
            "copies of a row would see each other's label, which a weighted row must not",
        )
        check_estimator(make(name, n_estimators=30, boosting="plain"), on_skip=None)
    check_estimator(make(name, n_estimators=30), expected_failed_checks=excused, on_skip=None)
    check_dataframe_column_names_consistency(name, make(name))


@pytest.mark.parametrize("name", [name for name in NAMES if "n_jobs" in make(name).get_params()])
@pytest.mark.parametrize("sampling", [{}, {"subsample": 0.7, "max_features": 0.7}])
def test_the_same_bytes_at_any_thread_count(name, sampling):
    rows, quantity = mixed_table(30_000, levels=400)
    fits = []
    for threads in 1, 2, 3:
        model = make(name, n_estimators=3, n_jobs=threads, **sampling)
        model.fit(rows, target(model, quantity), np.linspace(0.5, 2, len(rows)))
        fits.append(model.trees_.nodes.tobytes() + output(model, rows).tobytes())
    assert fits[0] == fits[1] == fits[2]


@every_learner
def test_a_saved_model_is_whole(name, tmp_path):
    model = make(name)
    model.fit(X, target(model)).save(tmp_path / "model")
    loaded = learners.load(tmp_path / "model")
    np.testing.assert_array_equal(output(loaded), output(model))
    np.testing.assert_array_equal(loaded.feature_importances_, model.feature_importances_)
    assert (loaded.get_params(), loaded.rules()) == (model.get_params(), model.rules())


@every_learner
def test_models_saved_in_format_1_still_open(name):
    folder = ROOT / "tests/learners/format_1"
    rows = pd.read_csv(folder / "rows.csv")
    expected = json.loads((folder / "predictions.json").read_text())[name]
    np.testing.assert_allclose(output(learners.load(folder / f"{name}.npz"), rows), expected)


@every_learner
def test_saving_keeps_the_names_of_format_1(name, tmp_path):
    paths = ROOT / f"tests/learners/format_1/{name}.npz", tmp_path / "model.npz"
    learners.load(paths[0]).save(paths[1])
    old, new = (json.loads(np.load(path)["record"].tobytes())["fitted"] for path in paths)
    assert new["dict"]["columns_"]["dict"].pop("kinds") == []
    assert new == old


def test_a_damaged_or_foreign_file_is_refused(tmp_path):
    model = make("CARTRegressor").fit(X, QUANTITY)
    model.trees_.nodes["left"][0] = 10**6
    model.save(tmp_path / "damaged")
    (tmp_path / "foreign").write_bytes(b"\x80\x04K\x01.")
    for name in "damaged", "foreign":
        with pytest.raises(ValueError, match="cannot load a model from"):
            learners.load(tmp_path / name)


@every_learner
def test_a_row_scores_the_same_in_any_company(name):
    model = make(name)
    together = output(model.fit(X, target(model)))
    recoded = X.astype({"shop": "category", "kind": pd.CategoricalDtype(["z", "q", "y", "x"])})
    np.testing.assert_array_equal(output(model, recoded), together)
    np.testing.assert_array_equal(output(model, X[7:8]), together[7:8])
    assert np.isfinite(output(model, X.assign(shop="new", a=np.nan))).all()


@every_learner
def test_importances_find_the_only_useful_column(name):
    model = make(name, max_features=None)
    model.fit(X, target(model, 2.0 * (X["kind"] == "y").to_numpy()))
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_importances_[4] > 0.95


@every_learner
def test_a_tree_prints_and_draws(name):
    model = make(name, max_depth=2)
    rules = model.fit(X, target(model)).rules().splitlines()
    assert len(rules) > 1
    assert all(rule.startswith("if ") and " then " in rule for rule in rules)
    assert sum("→" in text.get_text() for text in model.plot().texts) == len(rules)
    matplotlib.pyplot.close("all")


@every_learner
def test_bad_input_is_a_value_error(name):
    model = make(name)
    y = target(model)
    for param in model.get_params():
        with pytest.raises(ValueError, match=param):
            clone(model).set_params(**{param: "nonsense"}).fit(X, y)
    for arguments, message in [
        ((X.assign(c=np.inf), y), "infinity, in column 'c', row 0"),
        ((X.assign(c=pd.Timestamp(0)), y), "column 'c' holds datetime"),
        ((X, y[:-1]), "inconsistent numbers of samples"),
        ((X, y, -np.ones(len(y))), "Negative values"),
        ((X, np.full(len(y), np.nan)), "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            clone(model).fit(*arguments)
    with pytest.raises(ValueError, match="column 'a' holds str"):
        model.fit(X, y).predict(X.assign(a="text"))


@every_learner
def test_degenerate_tables(name):
    model = make(name)
    for rows in [[0.0], [0.0]], [[np.nan], [np.nan]], [[np.nan], [1e300]], [["a"], ["b"]]:
        assert np.isfinite(output(model.fit(rows, [0, 1]), rows)).all()


def test_a_loaded_model_needs_no_kernel_of_its_own(tmp_path):
    X = np.random.default_rng(0).normal(size=(50, 2))
    model = learners.CARTRegressor().fit(X, X[:, 0])
    model.save(tmp_path / "model.npz")
    assert typeof(learners.load(tmp_path / "model.npz").trees_.nodes) == typeof(model.trees_.nodes)
