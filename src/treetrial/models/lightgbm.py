"""LightGBM."""

from typing import Any, ClassVar

from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping

from treetrial.arrays import Floats
from treetrial.models.booster import PATIENCE, Booster
from treetrial.tables.dataset import Inputs, Rows
from treetrial.tables.encoding import offset_of


class LightGBM(Booster):
    renames: ClassVar = {
        "max_leaves": "num_leaves",
        "min_samples_leaf": "min_child_samples",
        "max_features": "colsample_bytree",
        "max_bins": "max_bin",
    }

    def fit(self, train: Rows, valid: Rows) -> None:
        settings = self.settings()
        # LightGBM's gain lacks the paper's half.
        settings["min_split_gain"] = 2 * settings.pop("gamma", 0)
        self.estimator: Any = (LGBMClassifier if self.setup.n_classes else LGBMRegressor)(
            # Only the two together make the result independent of the thread count.
            deterministic=True,
            force_col_wise=True,
            subsample_freq=int("subsample" in settings),
            n_jobs=self.setup.threads,
            verbose=-1,
            **settings,
        )
        # Targets are held in single precision.
        self.offset = (
            0 if self.setup.n_classes else offset_of(train.target.min(), train.target.max())
        )
        watch = {}
        if self.stops_early:
            watch = {
                "eval_X": valid.features,
                "eval_y": valid.target - self.offset,
                "eval_sample_weight": [self.setup.weights(valid)],
                "callbacks": [early_stopping(PATIENCE, verbose=False)],
            }
        target, weights = train.target - self.offset, self.row_weights(train)
        self.estimator.fit(train.features, target, sample_weight=weights, **watch)
        if self.stops_early:
            self.chosen = {"rounds": self.estimator.best_iteration_}

    def predict(self, rows: Inputs) -> Floats:
        if self.setup.n_classes:
            return self.estimator.predict_proba(rows.features)
        return self.estimator.predict(rows.features) + self.offset
