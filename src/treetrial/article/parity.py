"""Does each learner compute what its library does, given settings that make both deterministic?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, tree
from xgboost import XGBClassifier, XGBRegressor

from treetrial import learners
from treetrial.arrays import Floats
from treetrial.streams import stream

TOLERANCE = 1e-5
ROWS = 600
ROUNDS: dict[str, Any] = {"n_estimators": 20, "learning_rate": 0.3}
LIGHTGBM: dict[str, Any] = {
    "min_child_samples": 0,
    "min_data_in_bin": 1,
    "feature_pre_filter": False,
    "enable_bundle": False,
    "deterministic": True,
    "force_col_wise": True,
    "n_jobs": 1,
    "verbose": -1,
}
CATBOOST: dict[str, Any] = {
    "boosting_type": "Plain",
    "bootstrap_type": "No",
    "random_strength": 0,
    "score_function": "L2",
    "leaf_estimation_method": "Newton",
    "leaf_estimation_iterations": 1,
    "leaf_estimation_backtracking": "No",
    "boost_from_average": True,
    "allow_writing_files": False,
    "thread_count": 1,
    "verbose": False,
}


def pairings(classify: bool) -> Iterator[tuple[Any, Any, bool]]:
    """Our learner, its oracle, and whether they need values on a grid for their bins to agree."""

    def ours(name: str, **params: Any) -> Any:
        kind = "Classifier" if classify else "Regressor"
        return getattr(learners, name + kind)(n_jobs=1, **params)

    single = tree.DecisionTreeClassifier if classify else tree.DecisionTreeRegressor
    for criterion in ("gini", "entropy") if classify else ("squared_error",):
        shape: dict[str, Any] = {"criterion": criterion, "max_depth": 3, "min_samples_leaf": 10}
        yield ours("CART", **shape), single(random_state=0, **shape), False
    if classify:
        oracle = ensemble.AdaBoostClassifier(random_state=0, **ROUNDS)
        yield ours("AdaBoost", **ROUNDS), oracle, False
    boosted = (
        ensemble.GradientBoostingClassifier if classify else ensemble.GradientBoostingRegressor
    )
    shape = ROUNDS | {"max_depth": 3, "min_samples_leaf": 10}
    yield ours("GBDT", **shape), boosted(random_state=0, **shape), False
    xgboost = XGBClassifier if classify else XGBRegressor
    shape = ROUNDS | {"max_depth": 3, "reg_lambda": 1, "reg_alpha": 0.1}
    oracle = xgboost(tree_method="exact", gamma=1, n_jobs=1, **shape)
    yield ours("NewtonGBDT", gamma=0.5, **shape), oracle, False
    lightgbm = LGBMClassifier if classify else LGBMRegressor
    # LightGBM estimates row counts, and may refuse a leaf of one row even when the minimum is 0.
    shape = ROUNDS | {"reg_lambda": 1, "min_child_weight": 0.9}
    oracle = lightgbm(num_leaves=8, **shape, **LIGHTGBM)
    yield ours("HistGBDT", max_leaves=8, min_samples_leaf=1, **shape), oracle, True
    catboost = CatBoostClassifier if classify else CatBoostRegressor
    shape = ROUNDS | {"max_depth": 3, "reg_lambda": 3}
    yield ours("OrderedGBDT", boosting="plain", **shape), catboost(**shape, **CATBOOST), True


def raw_scores(model: Any, X: Floats) -> Floats:
    library = type(model).__module__.partition(".")[0]
    asked: dict[str, dict[str, Any]] = {
        "xgboost": {"output_margin": True},
        "lightgbm": {"raw_score": True},
        "catboost": {"prediction_type": "RawFormulaVal"},
    }
    if library in asked:
        return model.predict(X, **asked[library])
    methods = "decision_function", "predict_proba", "predict"
    return next(getattr(model, name) for name in methods if hasattr(model, name))(X)


def parity_table(seed: int) -> pd.DataFrame:
    """The largest difference in raw score, on the training rows and on as many new ones."""
    random = stream(seed, "parity")
    smooth = random.normal(size=(2 * ROWS, 4)).astype(np.float32).astype(float)
    signal = smooth[:, 0] + smooth[:, 1] * smooth[:, 2] + np.sin(2 * smooth[:, 3])
    quantity = signal + random.normal(0, 0.5, len(signal))
    rows = []
    for classify, y in (False, quantity), (True, 1 * (quantity > 0.3)):
        for ours, oracle, on_grid in pairings(classify):
            X = np.round(3 * smooth).clip(-8, 8) if on_grid else smooth
            scores = [raw_scores(model.fit(X[:ROWS], y[:ROWS]), X) for model in (ours, oracle)]
            gap = np.abs(scores[0] - scores[1])
            library = type(oracle).__module__.partition(".")[0]
            learner, criterion = type(ours).__name__, getattr(ours, "criterion", "")
            oracle_name = f"{library}.{type(oracle).__name__}"
            rows.append((learner, criterion, oracle_name, gap[:ROWS].max(), gap[ROWS:].max()))
    table = pd.DataFrame(rows, columns=["learner", "criterion", "oracle", "train", "held_out"])
    return table.assign(agrees=table["train"] <= TOLERANCE)
