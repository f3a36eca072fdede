"""XGBoost."""

from pathlib import Path
from typing import ClassVar

import numpy as np
import xgboost
from xgboost import XGBClassifier, XGBRegressor

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.libraries.booster import PATIENCE, POISSON_SAFEGUARD, TWEEDIE_POWER, Booster
from treetrial.models.penalties import xgboost_softmax_factor
from treetrial.models.spec import NEWTON, ModelSpec
from treetrial.spread import HUBER_DELTA

# This is XGBoost's one guard against overfitting a category: it neither smooths rare levels nor
# asks for a least number of rows. At its own 64, a column of ids is memorised in a few rounds.
MAX_CAT_THRESHOLD = 4

SPECS = [
    ModelSpec(
        "xgboost", "XGBoost", "library", f"{NEWTON} max_bins max_cat_threshold", fixed="max_leaves"
    )
]


class XGBoost(Booster):
    renames: ClassVar = {"max_features": "colsample_bytree", "max_bins": "max_bin"}
    losses: ClassVar = {
        "squared_error": {},
        # Its own start is one Newton step, which a few wild targets throw far off. Zero is the median.
        "absolute_error": {"objective": "reg:absoluteerror", "base_score": 0},
        "huber": {"objective": "reg:pseudohubererror", "huber_slope": HUBER_DELTA, "base_score": 0},
        "poisson": {"objective": "count:poisson", "max_delta_step": POISSON_SAFEGUARD},
        "tweedie": {"objective": "reg:tweedie", "tweedie_variance_power": TWEEDIE_POWER},
    }

    def _hessian_factor(self) -> float:
        return super()._hessian_factor() * xgboost_softmax_factor(self.config.n_classes)

    def _fit(self, train: Rows, valid: Rows) -> None:
        settings = {"max_cat_threshold": MAX_CAT_THRESHOLD} | self.settings()
        if "max_leaves" in settings:
            settings = {"grow_policy": "lossguide", "max_depth": 0} | settings
        if self.config.monotone:
            settings["monotone_constraints"] = tuple(self.config.directions(train))

        def score(_: Floats, predicted: Floats, sample_weight: Floats | None = None) -> float:
            return self.metric_on(valid, predicted)

        if self.stops_by_metric:
            settings["eval_metric"] = (
                score  # It follows the loss, and the last metric stops the fit.
            )
        estimator = (XGBClassifier if self.config.n_classes else XGBRegressor)(
            tree_method="hist",
            enable_categorical=True,
            n_jobs=self.config.threads,
            early_stopping_rounds=PATIENCE if self.stops_early else None,
            **settings,
        )
        estimator.fit(
            train.features,
            train.target,
            sample_weight=self.row_weights(train),
            eval_set=[(valid.features, valid.target)],
            sample_weight_eval_set=[self.config.weights(valid)],
            verbose=False,
        )
        self.curve, *_ = estimator.evals_result()["validation_0"].values()
        self.booster = estimator.get_booster()
        if self.stops_early:
            self.chosen = {"rounds": estimator.best_iteration + 1}
            self.booster = self.booster[: self.chosen["rounds"]]

    def _predict(self, rows: Inputs) -> Floats:
        self.booster.set_param({"nthread": self.config.threads})
        return self.booster.inplace_predict(rows.features)

    def gains(self, rows: Inputs) -> Floats:
        totals = self.booster.get_score(importance_type="total_gain")
        return np.array([totals.get(name, 0.0) for name in rows.features])

    def _contributions(self, rows: Inputs) -> Floats:
        threads = self.config.threads
        matrix = xgboost.DMatrix(rows.features, enable_categorical=True, nthread=threads)
        return self.booster.predict(matrix, pred_contribs=True)

    def _write(self, folder: Path) -> None:
        self.booster.save_model(folder / "xgboost.ubj")

    def _read(self, folder: Path) -> None:
        self.booster = xgboost.Booster(model_file=folder / "xgboost.ubj")
