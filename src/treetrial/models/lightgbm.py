"""LightGBM."""

from typing import ClassVar

from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping

from treetrial.models.booster import PATIENCE, Booster
from treetrial.tables.dataset import Rows


class LightGBM(Booster):
    renames: ClassVar = {
        "max_leaves": "num_leaves",
        "min_samples_leaf": "min_child_samples",
        "max_features": "colsample_bytree",
        "max_bins": "max_bin",
        "gamma": "min_split_gain",
    }

    def _fit(self, train: Rows, valid: Rows) -> None:
        settings = self.settings()
        self.estimator = (LGBMClassifier if self.setup.n_classes else LGBMRegressor)(
            # Only the two together make the result independent of the thread count.
            deterministic=True,
            force_col_wise=True,
            subsample_freq=int("subsample" in settings),
            n_jobs=self.setup.threads,
            verbose=-1,
            **settings,
        )
        watch = {}
        if self.stops_early:
            watch = {
                "eval_X": valid.features,
                "eval_y": valid.target,
                "eval_sample_weight": [self.setup.weights(valid)],
                "callbacks": [early_stopping(PATIENCE, verbose=False)],
            }
        weights = self.row_weights(train)
        self.estimator.fit(train.features, train.target, sample_weight=weights, **watch)
        if self.stops_early:
            self.chosen = {"rounds": self.estimator.best_iteration_}
