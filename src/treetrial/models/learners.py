"""Our own learners, as models of a study."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.base import COUNT_LOSSES, Model
from treetrial.models.libraries.booster import LEARNING_RATE, PATIENCE
from treetrial.models.penalties import in_units, xgboost_softmax_factor
from treetrial.models.spec import BOOSTER, CLASSES, FOREST, HISTOGRAM, NEWTON, SIZE, TREE, ModelSpec
from treetrial.models.tree_shap import shap_values


def _ours(name: str, learner: str, params: str, **others: Any) -> ModelSpec:
    return ModelSpec(name, "LearnerAdapter", "ours", params, learner=f"{name}:{learner}", **others)


# Grown in full, trees give probabilities of 0 and 1. The defaults match those of scikit-learn's models.
SPECS = [
    _ours("id3", "ID3", "max_depth max_bins", tasks=CLASSES, defaults={"max_depth": 2}),
    _ours(
        "c45",
        "C45",
        "max_depth min_samples_leaf",
        tasks=CLASSES,
        defaults={"min_samples_leaf": 20},
        fixed="max_depth",
    ),
    _ours(
        "cart", "CART", TREE, defaults={"max_depth": 6, "min_samples_leaf": 20}, fixed="max_leaves"
    ),
    _ours("bagging", "Bagging", FOREST, defaults={"min_samples_leaf": 5}, fixed=SIZE),
    _ours("random_forest", "RandomForest", FOREST, defaults={"min_samples_leaf": 5}, fixed=SIZE),
    _ours("adaboost", "AdaBoost", "n_estimators learning_rate max_depth", tasks=CLASSES),
    _ours("gbdt", "GBDT", f"{FOREST} learning_rate subsample loss", fixed="max_leaves"),
    _ours("newton_gbdt", "NewtonGBDT", f"{NEWTON} min_samples_leaf", fixed="max_leaves"),
    _ours("hist_gbdt", "HistGBDT", HISTOGRAM, fixed="max_depth"),
    _ours("ordered_gbdt", "OrderedGBDT", f"{BOOSTER} max_bins boosting"),
]


class LearnerAdapter(Model):
    def fit(self, train: Rows, valid: Rows) -> None:
        config = self.config
        module, learner = config.spec.learner.split(":")
        kind = "Classifier" if config.n_classes else "Regressor"
        self.estimator = getattr(import_module(f"treetrial.learners.{module}"), learner + kind)()
        usual = self.estimator.get_params()
        params: dict[str, Any] = {}
        if "n_jobs" in usual:
            params = {"n_jobs": config.threads, "random_state": config.seed}
        params |= config.spec.defaults
        params |= {key: limit for key, limit in config.size_limits().items() if key in usual}
        if config.loss in COUNT_LOSSES:
            train, valid = (replace(rows, target=rows.target.clip(0)) for rows in (train, valid))
        watch: dict[str, Any] = {}
        if config.monotone:
            params["monotone_constraints"] = config.directions(train)
        if "early_stopping_rounds" in usual:
            params["learning_rate"] = LEARNING_RATE
            params["n_estimators"] = config.fixed_rounds or config.most_rounds
            params["early_stopping_rounds"] = None if config.fixed_rounds else PATIENCE
            watch = {"eval_set": (valid.features, valid.target, config.weights(valid))}
            watch["eval_metric"] = score = None if config.fixed_rounds else config.score
        hessian = xgboost_softmax_factor(config.n_classes) if learner == "NewtonGBDT" else 1.0
        self.estimator.set_params(**params | in_units(config.params, hessian=hessian))
        self.estimator.fit(train.features, train.target, config.weights(train), **watch)
        if watch:
            losses = self.estimator.history_["valid"]
            if config.loss == "squared_error" and not score:
                self.curve = (losses if config.n_classes else (2 * losses) ** 0.5).tolist()
            self.chosen = {"rounds": self.estimator.n_estimators_}

    def gains(self, rows: Inputs) -> Floats:
        return self.estimator.feature_importances_

    @property
    def explains(self) -> bool:
        """TreeSHAP knows only trees that split in two."""
        return not isinstance(self.estimator.trees_, list)

    def contributions(self, rows: Inputs) -> Floats:
        learner = self.estimator
        X, n_levels, to_columns = learner.tree_inputs(rows.features)
        boosted = hasattr(learner, "init_score_")
        outputs = len(learner.init_score_) if boosted else learner.trees_.values.shape[1]
        by_feature = shap_values(learner.trees_, X, n_levels, outputs, self.config.threads)
        values = np.einsum("rfo,fc->rco", by_feature, to_columns)
        return values / (1 if boosted else len(learner.trees_))

    def _write(self, folder: Path) -> None:
        self.estimator.save(folder / "learner.npz")

    def _read(self, folder: Path) -> None:
        self.estimator = import_module("treetrial.learners").load(folder / "learner.npz")
        if "n_jobs" in self.estimator.get_params():
            self.estimator.set_params(n_jobs=self.config.threads)

    def predict(self, rows: Inputs) -> Floats:
        predict = self.estimator.predict_proba if self.config.n_classes else self.estimator.predict
        return predict(rows.features)
