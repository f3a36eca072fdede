"""CatBoost."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from catboost import CatBoostClassifier, CatBoostRegressor, Pool

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.libraries.booster import PATIENCE, TWEEDIE_POWER, Booster
from treetrial.models.spec import BOOSTER, ModelSpec
from treetrial.spread import HUBER_DELTA

# CatBoost's default, which it drops under 100 rows: a fold and its refit would differ.
SUBSAMPLE = 0.8
FEWEST_TO_SAMPLE = 20
STAGES = 25

# Given `subsample`, CatBoost draws rows evenly. Its default draws them by their gradients.
SPECS = [
    ModelSpec("catboost", "CatBoost", "library", f"{BOOSTER} max_bins boosting", fixed="subsample")
]


@dataclass(frozen=True)
class StopAfter:
    """A callback that ends a fit after so many rounds."""

    rounds: int

    def after_iteration(self, info: Any) -> bool:
        return info.iteration < self.rounds


class CatBoost(Booster):
    renames: ClassVar = {"max_features": "rsm"}
    losses: ClassVar = {
        "squared_error": {},
        "absolute_error": {"loss_function": "MAE"},
        # Beyond delta the hessian is zero, and a Newton step has no bound.
        "huber": {
            "loss_function": f"Huber:delta={HUBER_DELTA}",
            "leaf_estimation_method": "Gradient",
        },
        "poisson": {"loss_function": "Poisson"},
        "tweedie": {"loss_function": f"Tweedie:variance_power={TWEEDIE_POWER}"},
    }

    def _fit(self, train: Rows, valid: Rows) -> None:
        settings, rounds = self.settings(), self.config.rounds
        settings |= self._sampling(train)
        settings["boosting_type"] = settings.pop("boosting", "plain").title()
        if "max_bins" in settings:
            settings["border_count"] = settings.pop("max_bins") - 1
        if self.config.monotone:
            # It would otherwise cross categories with ranges of the constrained numbers.
            settings |= {
                "monotone_constraints": self.config.directions(train),
                "max_ctr_complexity": 1,
            }
        if rounds:
            # Asked for under 200 rounds, CatBoost takes fewer steps in each leaf and crosses no
            # categories. So a refit asks for as many as the validated fit did, and is cut short.
            settings["n_estimators"] = max(rounds, self.config.most_rounds)
        kind = CatBoostClassifier if self.config.n_classes else CatBoostRegressor
        usual = {"allow_writing_files": False, "allow_const_label": True, "verbose": False}
        self.estimator = kind(thread_count=self.config.threads, **usual, **settings)
        self.estimator.fit(
            self._labelled(train),
            eval_set=self._labelled(valid),
            # Left to itself, any evaluation set truncates the model.
            use_best_model=self.stops_early and not self.stops_by_metric,
            early_stopping_rounds=PATIENCE if self.stops_early else None,
            callbacks=[StopAfter(rounds)] if rounds else None,
        )
        [self.curve] = self.estimator.get_evals_result()["validation"].values()
        if self.stops_by_metric:
            self._keep_best_stage(valid)
        if self.stops_early:
            self.chosen = {"rounds": self.estimator.tree_count_}

    def _keep_best_stage(self, valid: Rows) -> None:
        """A metric written in Python would slow every round, so it only chooses among those grown."""
        grown = self.estimator.tree_count_
        step, threads = -(-grown // STAGES), self.config.threads
        stages = self.estimator.staged_predict_proba(self._pool(valid), 0, 0, step, threads)
        scores = [self.metric_on(valid, each) for each in stages]
        self.estimator.shrink(min(grown, step * (1 + scores.index(min(scores)))))

    def _hessian_factor(self) -> float:
        return 1.0

    def _sampling(self, train: Rows) -> dict[str, Any]:
        if "subsample" in self.config.params:
            return {"bootstrap_type": "Bernoulli"}
        # Its usual sampling follows the gradients, and finds no row when they are all zero.
        if train.target.min() == train.target.max() or len(train.target) < FEWEST_TO_SAMPLE:
            return {"bootstrap_type": "No"}
        return {"subsample": SUBSAMPLE} if self.config.n_classes <= 2 else {}

    def _labelled(self, rows: Rows) -> Pool:
        return self._pool(rows, rows.target, self.row_weights(rows))

    def _pool(
        self, rows: Inputs, target: Floats | None = None, weights: Floats | None = None
    ) -> Pool:
        categories = rows.features.select_dtypes("category")
        # CatBoost refuses a missing category; code -1 makes it a level.
        codes = {name: column.cat.codes for name, column in categories.items()}
        X, threads = rows.features.assign(**codes), self.config.threads
        return Pool(X, target, cat_features=list(codes), weight=weights, thread_count=threads)

    def _predict(self, rows: Inputs) -> Floats:
        pool, threads = self._pool(rows), self.config.threads
        if self.config.n_classes:
            return self.estimator.predict_proba(pool, thread_count=threads)
        prediction_type = "Exponent" if self.logged else "RawFormulaVal"
        return self.estimator.predict(pool, prediction_type, thread_count=threads)

    def gains(self, rows: Inputs) -> Floats:
        """CatBoost keeps no gains; its nearest measure is how far splits move predictions."""
        return self.estimator.get_feature_importance(thread_count=self.config.threads)

    def _contributions(self, rows: Inputs) -> Floats:
        pool, threads = self._pool(rows), self.config.threads
        return self.estimator.get_feature_importance(pool, "ShapValues", thread_count=threads)

    def _write(self, folder: Path) -> None:
        self.estimator.save_model(str(folder / "catboost.cbm"))

    def _read(self, folder: Path) -> None:
        kind = CatBoostClassifier if self.config.n_classes else CatBoostRegressor
        self.estimator = kind().load_model(str(folder / "catboost.cbm"))
