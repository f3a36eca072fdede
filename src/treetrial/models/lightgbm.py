"""LightGBM."""

from pathlib import Path
from typing import Any, ClassVar

import lightgbm
import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping

from treetrial.arrays import Floats
from treetrial.files import write_text
from treetrial.models.booster import PATIENCE, TWEEDIE_POWER, Booster
from treetrial.spread import HUBER_DELTA
from treetrial.tables.dataset import Inputs, Rows


class LightGBM(Booster):
    renames: ClassVar = {
        "max_leaves": "num_leaves",
        "min_samples_leaf": "min_child_samples",
        "max_features": "colsample_bytree",
        "max_bins": "max_bin",
        "category_smoothing": "cat_smooth",
        "gamma": "min_split_gain",
    }
    losses: ClassVar = {
        "squared_error": {"metric": "rmse"},
        "absolute_error": {"objective": "l1"},
        "huber": {"objective": "huber", "alpha": HUBER_DELTA},
        "poisson": {"objective": "poisson"},
        "tweedie": {"objective": "tweedie", "tweedie_variance_power": TWEEDIE_POWER},
    }

    def _fit(self, train: Rows, valid: Rows) -> None:
        settings = self.settings()
        estimator: Any = (LGBMClassifier if self.setup.n_classes else LGBMRegressor)(
            # Only the two together make the result independent of the thread count.
            deterministic=True,
            force_col_wise=True,
            subsample_freq=int("subsample" in settings),
            n_jobs=self.setup.threads,
            verbose=-1,
            **settings,
        )
        estimator.fit(
            train.features,
            train.target,
            sample_weight=self.row_weights(train),
            eval_X=valid.features,
            eval_y=valid.target,
            eval_sample_weight=[self.setup.weights(valid)],
            callbacks=[early_stopping(PATIENCE, verbose=False)] if self.stops_early else [],
        )
        [self.curve] = estimator.evals_result_["valid_0"].values()
        self.booster = estimator.booster_
        if self.stops_early:
            self.chosen = {"rounds": estimator.best_iteration_}

    def _predict(self, rows: Inputs) -> Floats:
        return np.asarray(self.booster.predict(rows.features, num_threads=self.setup.threads))

    def gains(self, rows: Inputs) -> Floats:
        return self.booster.feature_importance("gain")

    def _contributions(self, rows: Inputs) -> Any:
        return self.booster.predict(
            rows.features, pred_contrib=True, num_threads=self.setup.threads
        )

    def _write(self, folder: Path) -> None:
        write_text(self.booster.model_to_string(), folder / "lightgbm.txt")

    def _read(self, folder: Path) -> None:
        self.booster = lightgbm.Booster(model_str=(folder / "lightgbm.txt").read_text("utf-8"))
