"""LightGBM."""

from pathlib import Path
from typing import Any, ClassVar

import lightgbm
import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.files import write_text
from treetrial.models.libraries.booster import PATIENCE, POISSON_SAFEGUARD, TWEEDIE_POWER, Booster
from treetrial.models.spec import HISTOGRAM, ModelSpec
from treetrial.spread import HUBER_DELTA

MOST_LEAVES = 131_072
HISTOGRAMS_MB = 2048  # Without a limit, it sets aside a histogram for every possible leaf.

SPECS = [ModelSpec("lightgbm", "LightGBM", "library", HISTOGRAM, fixed="max_depth")]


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
        # Its own start is the mean, which a few wild targets throw far off. Zero is the median.
        "huber": {"objective": "huber", "alpha": HUBER_DELTA, "boost_from_average": False},
        "poisson": {"objective": "poisson", "poisson_max_delta_step": POISSON_SAFEGUARD},
        "tweedie": {"objective": "tweedie", "tweedie_variance_power": TWEEDIE_POWER},
    }

    def _fit(self, train: Rows, valid: Rows) -> None:
        settings, (rows, columns) = self.settings(), train.features.shape
        if depth := settings.get("max_depth"):
            # Left alone, it stops at 31 leaves at any depth.
            settings.setdefault("num_leaves", max(2, min(2 ** min(depth, 31), rows, MOST_LEAVES)))
        if share := settings.get("colsample_bytree"):
            # It rounds to the nearest column, and every other model rounds down.
            settings["colsample_bytree"] = max(1, int(share * columns)) / columns
        if self.config.monotone:
            settings["monotone_constraints"] = self.config.directions(train)
        if self.stops_by_metric:
            settings["metric"] = "None"

        def metric(_: Floats, predicted: Floats) -> tuple[str, float, bool]:
            return "score", self.metric_on(valid, predicted), False

        estimator: Any = (LGBMClassifier if self.config.n_classes else LGBMRegressor)(
            # Only the two together make the result independent of the thread count.
            deterministic=True,
            force_col_wise=True,
            subsample_freq=int("subsample" in settings),
            histogram_pool_size=HISTOGRAMS_MB,
            n_jobs=self.config.threads,
            verbose=-1,
            **settings,
        )
        estimator.fit(
            train.features,
            train.target,
            sample_weight=self.row_weights(train),
            eval_X=valid.features,
            eval_y=valid.target,
            eval_sample_weight=[self.config.weights(valid)],
            eval_metric=metric if self.stops_by_metric else None,
            callbacks=[early_stopping(PATIENCE, verbose=False)] if self.stops_early else [],
        )
        if not self.stops_by_metric:
            [self.curve] = estimator.evals_result_["valid_0"].values()
        self.booster = estimator.booster_
        if self.stops_early:
            self.chosen = {"rounds": estimator.best_iteration_}

    def _predict(self, rows: Inputs) -> Floats:
        return np.asarray(self.booster.predict(rows.features, num_threads=self.config.threads))

    def gains(self, rows: Inputs) -> Floats:
        return self.booster.feature_importance("gain")

    def _contributions(self, rows: Inputs) -> Any:
        threads = self.config.threads
        return self.booster.predict(rows.features, pred_contrib=True, num_threads=threads)

    def _write(self, folder: Path) -> None:
        write_text(self.booster.model_to_string(), folder / "lightgbm.txt")

    def _read(self, folder: Path) -> None:
        self.booster = lightgbm.Booster(model_str=(folder / "lightgbm.txt").read_text("utf-8"))
