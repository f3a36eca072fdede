"""XGBoost."""

from typing import ClassVar

import numpy as np
from xgboost import XGBClassifier, XGBRegressor

from treetrial.arrays import Floats
from treetrial.models.booster import PATIENCE, Booster
from treetrial.tables.dataset import Inputs, Rows
from treetrial.tables.encoding import offset_of


class XGBoost(Booster):
    renames: ClassVar = {"max_features": "colsample_bytree", "max_bins": "max_bin"}

    def fit(self, train: Rows, valid: Rows) -> None:
        self._choose_units(train.target)
        settings = self.settings()
        # XGBoost's gain lacks the paper's half, and grows with the square of the target.
        settings["gamma"] = 2 * settings.get("gamma", 0) * self.scale**2
        settings["reg_alpha"] = settings.get("reg_alpha", 0) * self.scale
        self.estimator = (XGBClassifier if self.setup.n_classes else XGBRegressor)(
            tree_method="hist", enable_categorical=True, n_jobs=self.setup.threads, **settings
        )
        watch = {}
        if self.stops_early:
            self.estimator.set_params(early_stopping_rounds=PATIENCE)
            watch = {
                "eval_set": [(valid.features, self._in_units(valid.target))],
                "sample_weight_eval_set": [self.setup.weights(valid)],
                "verbose": False,
            }
        target, weights = self._in_units(train.target), self.row_weights(train)
        self.estimator.fit(train.features, target, sample_weight=weights, **watch)
        if self.stops_early:
            self.chosen = {"rounds": self.estimator.best_iteration + 1}

    def _choose_units(self, target: Floats) -> None:
        """XGBoost holds targets in single precision, and drops any gain below 1e-6."""
        self.offset, self.scale = 0.0, 1.0
        if not self.setup.n_classes and (spread := target.std()) > 0:
            self.offset = offset_of(target.min(), target.max())
            if not 1 <= spread <= 1e9:
                self.scale = 2.0 ** -np.floor(np.log2(spread))

    def _in_units(self, target: Floats) -> Floats:
        return (target - self.offset) * self.scale

    def predict(self, rows: Inputs) -> Floats:
        if self.setup.n_classes:
            return self.estimator.predict_proba(rows.features).astype(float)
        return self.estimator.predict(rows.features).astype(float) / self.scale + self.offset
