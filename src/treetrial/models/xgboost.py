"""XGBoost."""

from typing import ClassVar

from xgboost import XGBClassifier, XGBRegressor

from treetrial.models.booster import PATIENCE, Booster
from treetrial.tables.dataset import Rows


class XGBoost(Booster):
    renames: ClassVar = {"max_features": "colsample_bytree", "max_bins": "max_bin"}

    def _fit(self, train: Rows, valid: Rows) -> None:
        self.estimator = (XGBClassifier if self.setup.n_classes else XGBRegressor)(
            tree_method="hist",
            enable_categorical=True,
            n_jobs=self.setup.threads,
            **self.settings(),
        )
        watch = {}
        if self.stops_early:
            self.estimator.set_params(early_stopping_rounds=PATIENCE)
            watch = {
                "eval_set": [(valid.features, valid.target)],
                "sample_weight_eval_set": [self.setup.weights(valid)],
                "verbose": False,
            }
        weights = self.row_weights(train)
        self.estimator.fit(train.features, train.target, sample_weight=weights, **watch)
        if self.stops_early:
            self.chosen = {"rounds": self.estimator.best_iteration + 1}
