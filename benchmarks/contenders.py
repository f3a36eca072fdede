"""Each learner and the libraries that it is measured against, with like settings."""

from typing import Any

import pandas as pd
from cases import TASKS, Case
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, tree
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier, XGBRegressor

from treetrial import learners

type Models = dict[str, Any]


def categories(case: Case) -> list[str]:
    return list(case.X.select_dtypes("category")) if isinstance(case.X, pd.DataFrame) else []


def pick(case: Case, module: Any, name: str) -> Any:
    return getattr(module, name + ("Classifier" if TASKS[case.task] else "Regressor"))


def one_hot(case: Case, model: Any) -> Any:
    """For a library with no categories of its own: a column for each of the 100 commonest levels."""
    encoder = OneHotEncoder(max_categories=100, handle_unknown="ignore", sparse_output=False)
    chosen = make_column_selector(dtype_include="category")
    encode = make_column_transformer((encoder, chosen), remainder="passthrough")
    return make_pipeline(encode, model) if categories(case) else model


def hist(case: Case, threads: int, rounds: int = 100, leaves: int = 31) -> Models:
    classify = TASKS[case.task] > 0
    common = {"n_estimators": rounds, "learning_rate": 0.1, "reg_lambda": 1, "n_jobs": threads}
    lightgbm = LGBMClassifier if classify else LGBMRegressor
    models = {
        "ours": pick(case, learners, "HistGBDT")(max_leaves=leaves, **common),
        "lightgbm": lightgbm(num_leaves=leaves, verbose=-1, **common),
        "lightgbm quantized": lightgbm(
            num_leaves=leaves, use_quantized_grad=True, verbose=-1, **common
        ),
        "xgboost": (XGBClassifier if classify else XGBRegressor)(
            max_leaves=leaves,
            max_depth=0,
            grow_policy="lossguide",
            # It has no limit on rows; this is about the hessian of 20.
            min_child_weight=3 if classify else 20,
            enable_categorical=True,
            **common,
        ),
    }
    if all(case.X[name].nunique() <= 255 for name in categories(case)):
        models["sklearn"] = pick(case, ensemble, "HistGradientBoosting")(
            max_iter=rounds, max_leaf_nodes=leaves, l2_regularization=1, early_stopping=False
        )
    return models


def cart(case: Case, threads: int, leaves: int | None = None) -> Models:
    shape = {"min_samples_leaf": 20 if leaves else 1}
    theirs = pick(case, tree, "DecisionTree")(max_leaf_nodes=leaves, random_state=0, **shape)
    ours = pick(case, learners, "CART")(max_leaves=leaves, n_jobs=threads, **shape)
    return {"ours": ours, "sklearn": one_hot(case, theirs)}


def forest(case: Case, threads: int, rounds: int = 100) -> Models:
    features = "sqrt" if TASKS[case.task] else 1 / 3
    shape = {"n_estimators": rounds, "max_features": features, "min_samples_leaf": 5}
    shape |= {"n_jobs": threads, "random_state": 0}
    theirs = pick(case, ensemble, "RandomForest")(**shape)
    return {"ours": pick(case, learners, "RandomForest")(**shape), "sklearn": one_hot(case, theirs)}


def gbdt(case: Case, threads: int, rounds: int = 100) -> Models:
    shape = {"n_estimators": rounds, "max_depth": 3, "min_samples_leaf": 20}
    theirs = pick(case, ensemble, "GradientBoosting")(random_state=0, **shape)
    if pd.DataFrame(case.X).isna().any(axis=None):
        theirs = make_pipeline(SimpleImputer(add_indicator=True), theirs)
    ours = pick(case, learners, "GBDT")(n_jobs=threads, **shape)
    return {"ours": ours, "sklearn": one_hot(case, theirs)}


def newton(case: Case, threads: int, rounds: int = 100, depth: int = 5) -> Models:
    shape = {"n_estimators": rounds, "max_depth": depth, "learning_rate": 0.1, "n_jobs": threads}
    theirs = (XGBClassifier if TASKS[case.task] else XGBRegressor)(tree_method="exact", **shape)
    return {"ours": pick(case, learners, "NewtonGBDT")(**shape), "xgboost": one_hot(case, theirs)}


def ordered(
    case: Case, threads: int, rounds: int = 100, depth: int = 6, mode: str = "ordered"
) -> Models:
    shape = {"n_estimators": rounds, "max_depth": depth, "learning_rate": 0.1, "reg_lambda": 3}
    theirs = (CatBoostClassifier if TASKS[case.task] else CatBoostRegressor)(
        boosting_type=mode.title(),
        random_state=0,
        has_time=True,  # one permutation: the rows' own order, which is already random
        leaf_estimation_iterations=1,
        boost_from_average=TASKS[case.task] <= 2,
        cat_features=categories(case),
        thread_count=threads,
        allow_writing_files=False,
        verbose=False,
        **shape,
    )
    ours = pick(case, learners, "OrderedGBDT")(
        boosting=mode, n_jobs=threads, random_state=0, **shape
    )
    return {"ours": ours, "catboost": theirs}
