"""Class weights, sparse and Polars input, and the way out to LightGBM and ONNX."""

import lightgbm
import numpy as np
import onnxmltools
import onnxruntime
import pandas as pd
import polars
import pytest
from helpers import mixed_table
from onnxmltools.convert.common.data_types import FloatTensorType
from scipy import sparse
from sklearn import tree
from sklearn.utils.class_weight import compute_sample_weight

from treetrial import learners
from treetrial.learners.common import columns, lightgbm_export

X, Y = mixed_table(900, levels=40)
X["store"] = pd.Categorical(np.random.default_rng(1).choice([3, 10, 25, 7, 8, 9], 900))
Y = Y + (X["store"] == 10) * (X["kind"] == "x") + 2 * X["shop"].isna().to_numpy()
X = X.rename(columns={"c": 'odd "name", c'})
NEW = X.assign(shop=X["shop"].replace("s3", "unseen"), a=X["a"].mask(X.index % 9 == 0))
NEW = NEW.assign(kind=X["kind"].mask(X.index % 7 == 0)).astype(
    dict.fromkeys(["shop", "kind"], "category")
)
TARGETS = {
    "Regressor": ({}, Y),
    "Regressor tweedie": ({"loss": "tweedie"}, np.exp(Y / 2)),
    "Classifier": ({}, Y > 1),
    "Classifier of three": ({}, np.digitize(Y, [0, 2])),
}


def exported(booster, target):
    params, y = TARGETS[target]
    model = getattr(learners, booster + target.split()[0])(n_estimators=6, random_state=0, **params)
    model.fit(X, y)
    ours = model.predict_proba(NEW) if "Classifier" in target else model.predict(NEW)
    return model.to_lightgbm(), ours


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("booster", ["GBDT", "NewtonGBDT", "HistGBDT", "OrderedGBDT"])
def test_lightgbm_and_onnx_predict_as_we_do(booster, target, tmp_path):
    model, ours = exported(booster, target)
    model.save_model(tmp_path / "model.txt")
    theirs = lightgbm.Booster(model_file=tmp_path / "model.txt").predict(NEW)
    np.testing.assert_allclose(theirs, ours[:, 1] if target == "Classifier" else ours, atol=1e-9)

    rows, levels = NEW.copy(), iter(model.pandas_categorical)
    for name in rows.select_dtypes("category"):
        rows[name] = rows[name].cat.set_categories(next(levels)).cat.codes.replace(-1, np.nan)
    shape = [("rows", FloatTensorType([None, rows.shape[1]]))]
    graph = onnxmltools.convert_lightgbm(model, initial_types=shape, zipmap=False)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    found = session.run(None, {"rows": rows.to_numpy(np.float32)})[-1]
    np.testing.assert_allclose(found.reshape(ours.shape), ours, atol=1e-4)


def test_a_booster_with_no_split_is_exported():
    model = learners.HistGBDTRegressor(n_estimators=2).fit(np.ones((30, 2)), np.arange(30.0))
    assert model.to_lightgbm().predict(np.zeros((1, 2))) == pytest.approx([14.5])


def test_levels_that_lightgbm_could_not_match_are_refused():
    model = learners.HistGBDTRegressor(n_estimators=1).fit(X.assign(a=pd.cut(X["a"], 3)), Y)
    with pytest.raises(ValueError, match="column 'a' are of the kind 'interval'"):
        model.to_lightgbm()


@pytest.mark.parametrize("weight", [np.inf, np.nan, -1])
def test_an_impossible_class_weight(weight):
    with pytest.raises(ValueError, match="class_weight must be"):
        learners.CARTClassifier(class_weight={True: weight}).fit(X, Y > 1)


def test_an_export_that_would_be_huge_is_refused(monkeypatch):
    monkeypatch.setattr(lightgbm_export, "MOST_LEAVES", 100)
    with pytest.raises(ValueError, match="max_combinations=0"):
        exported("OrderedGBDT", "Regressor")


@pytest.mark.parametrize("weights", ["balanced", {0: 0.5, 2: 4}])
@pytest.mark.parametrize("name", ["CART", "C45", "RandomForest", "AdaBoost", "HistGBDT"])
def test_class_weights_are_sample_weights(name, weights, tmp_path):
    make, y = getattr(learners, f"{name}Classifier"), np.digitize(Y, [0, 2])
    own = {
        key: each
        for key, each in {"n_estimators": 4, "random_state": 0, "max_depth": 3}.items()
        if key in make().get_params()
    }
    model = make(class_weight=weights, **own).fit(X, y)
    expected = make(**own).fit(X, y, compute_sample_weight(weights, y)).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X), expected)
    assert not np.allclose(make(**own).fit(X, y).predict_proba(X), expected)
    model.save(tmp_path / "m.npz")
    assert learners.load(tmp_path / "m.npz").class_weight == weights


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_an_absent_entry_of_a_sparse_matrix_is_zero(kind, monkeypatch):
    dense = X.select_dtypes(float).clip(lower=0).to_numpy()
    model = learners.HistGBDTRegressor(n_estimators=5)
    expected = model.fit(dense, Y).predict(dense)
    np.testing.assert_array_equal(model.fit(kind(dense), Y).predict(kind(dense)), expected)
    monkeypatch.setattr(columns, "MAX_SPARSE_CELLS", 100)
    with pytest.raises(ValueError, match="900 rows and 3 columns"):
        model.fit(kind(dense), Y)


@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_the_least_weight_of_a_leaf_is_that_of_scikit_learn(kind):
    rows, weights = X[["a"]].astype("float32"), np.random.default_rng(0).exponential(size=900)
    y = np.digitize(Y, [0, 2]) if kind == "Classifier" else Y
    ours, theirs = (
        make(min_weight_fraction_leaf=0.1).fit(rows, y, weights).predict(rows)
        for make in (getattr(learners, f"CART{kind}"), getattr(tree, f"DecisionTree{kind}"))
    )
    np.testing.assert_allclose(ours, theirs)


def test_a_polars_frame_is_read_as_a_pandas_one():
    table = X.drop(columns="store").assign(flag=X["a"] > 0)
    frame = polars.from_pandas(table).with_columns(polars.col("kind").cast(polars.Categorical))
    model = learners.HistGBDTClassifier(n_estimators=5)
    expected = model.fit(table, Y > 1).predict_proba(table)
    found = model.fit(frame, polars.Series(np.asarray(Y > 1))).predict_proba(frame)
    np.testing.assert_array_equal(found, expected)
    assert list(model.feature_names_in_) == list(table)
