"""Every model's name, home and settings, known without importing any of them."""

from dataclasses import dataclass, replace
from typing import Literal

TASKS = ("classification", "regression", "forecast")
CLASSIFY, FORECAST = ("classification",), ("forecast",)


@dataclass(frozen=True)
class Entry:
    home: str  # module:class, under treetrial.models
    kind: Literal["library", "ours", "baseline", "oracle", "ensemble", "part"]
    params: str = ""  # the keys that it accepts under `params`
    tasks: tuple[str, ...] = TASKS
    learner: str = ""  # for one of ours, its class less "Classifier" or "Regressor"
    learner_module: str = ""
    made_of: str = ""  # another model that it fits
    fixed: str = ""  # the keys that tuning leaves alone, so that its search holds the default
    folds: bool = True  # whether a study's folds apply to it

    @property
    def stops_early(self) -> bool:
        """Whether it is a gradient booster, whose rounds validation can choose."""
        return "subsample" in self.params.split()

    @property
    def modules(self) -> list[str]:
        adapter = f"treetrial.models.{self.home.partition(':')[0]}"
        if self.made_of:
            return [adapter, *MODELS[self.made_of].modules]
        return [adapter, self.learner_module] if self.learner else [adapter]


def _ours(
    name: str, learner: str, params: str, tasks: tuple[str, ...] = TASKS, fixed: str = ""
) -> dict[str, Entry]:
    module = f"treetrial.learners.{name}"
    return {
        name: Entry("learners:LearnerAdapter", "ours", params, tasks, learner, module, fixed=fixed)
    }


BOOSTER = "n_estimators learning_rate max_depth max_features reg_lambda subsample loss"
NEWTON = f"{BOOSTER} max_leaves reg_alpha gamma min_child_weight"
HISTOGRAM = f"{NEWTON} min_samples_leaf max_bins category_smoothing"
TREE = "max_depth max_leaves min_samples_leaf max_features"
SIZE = "max_depth max_leaves"

MODELS = {
    "xgboost": Entry(
        "libraries.xgboost:XGBoost",
        "library",
        f"{NEWTON} max_bins max_cat_threshold",
        fixed="max_leaves",
    ),
    "lightgbm": Entry("libraries.lightgbm:LightGBM", "library", HISTOGRAM, fixed="max_depth"),
    # Given `subsample`, CatBoost draws rows evenly. Its default draws them by their gradients.
    "catboost": Entry(
        "libraries.catboost:CatBoost", "library", f"{BOOSTER} max_bins boosting", fixed="subsample"
    ),
    "sklearn_tree": Entry("libraries.sklearn:Tree", "library", TREE, fixed="max_leaves"),
    "sklearn_forest": Entry(
        "libraries.sklearn:Forest", "library", f"{TREE} n_estimators", fixed=SIZE
    ),
    **_ours("id3", "ID3", "max_depth max_bins", CLASSIFY),
    **_ours("c45", "C45", "max_depth min_samples_leaf", CLASSIFY, fixed="max_depth"),
    **_ours("cart", "CART", TREE, fixed="max_leaves"),
    **_ours("bagging", "Bagging", f"{TREE} n_estimators", fixed=SIZE),
    **_ours("random_forest", "RandomForest", f"{TREE} n_estimators", fixed=SIZE),
    **_ours("adaboost", "AdaBoost", "n_estimators learning_rate max_depth", CLASSIFY),
    **_ours(
        "gbdt", "GBDT", f"{TREE} n_estimators learning_rate subsample loss", fixed="max_leaves"
    ),
    **_ours("newton_gbdt", "NewtonGBDT", f"{NEWTON} min_samples_leaf", fixed="max_leaves"),
    **_ours("hist_gbdt", "HistGBDT", HISTOGRAM, fixed="max_depth"),
    **_ours("ordered_gbdt", "OrderedGBDT", f"{BOOSTER} max_bins boosting"),
    "two_stage": Entry(
        "two_stage:TwoStage",
        "ours",
        HISTOGRAM.replace(" loss", ""),
        FORECAST,
        made_of="hist_gbdt",
        fixed="max_depth",
    ),
    "prior": Entry("baselines.constant:Constant", "baseline", tasks=CLASSIFY),
    "mean": Entry("baselines.constant:Constant", "baseline", tasks=("regression", "forecast")),
    "best_column": Entry("baselines.best_column:BestColumn", "baseline", folds=False),
    "linear": Entry("baselines.linear:Linear", "baseline"),
    "current": Entry("baselines.current:Current", "baseline", folds=False),
    "last_value": Entry("baselines.naive:Precomputed", "baseline", tasks=FORECAST),
    "seasonal_naive": Entry("baselines.naive:Precomputed", "baseline", tasks=FORECAST),
    "trailing_mean": Entry("baselines.naive:Precomputed", "baseline", tasks=FORECAST),
    "moving_average": Entry("baselines.naive:Precomputed", "baseline", tasks=FORECAST),
    "croston": Entry("baselines.naive:Precomputed", "baseline", tasks=FORECAST),
    "prophet": Entry("baselines.prophet:Prophet", "baseline", tasks=FORECAST),
    "oracle": Entry("baselines.naive:Precomputed", "oracle", folds=False),
    "average": Entry("ensembles:Average", "ensemble"),
    "blend": Entry("ensembles:Blend", "ensemble"),
    "stack": Entry("ensembles:Stack", "ensemble"),
    "forecaster": Entry("forecaster:Forecaster", "part"),
    "committee": Entry("ensembles:FoldAverage", "part"),
}
# These need what a new file does not have, so they never win.
UNSERVED = ("oracle", "current")
# What `predict` gives a row that the model cannot score.
FALLBACKS = {"classification": "prior", "regression": "mean", "forecast": "trailing_mean"}
ENSEMBLES = ["average", "blend", "stack"]
TUNED = {f"{name}_tuned": name for name, entry in MODELS.items() if entry.params}
# The default study's members. Their settings are in experiments/portfolio.py.
PORTFOLIO = {
    "hist_shallow": "hist_gbdt",
    "hist_deep": "hist_gbdt",
    "ordered_shallow": "ordered_gbdt",
    "ordered_deep": "ordered_gbdt",
    "catboost_crossed": "catboost",
    "forest": "random_forest",
}
MODELS |= {name: MODELS[original] for name, original in (TUNED | PORTFOLIO).items()}
FORECASTERS = {
    "hist_direct": "hist_gbdt",
    "hist_tweedie": "hist_gbdt",
    "ordered_direct": "ordered_gbdt",
}
MODELS |= {
    name: replace(MODELS[original], tasks=FORECAST) for name, original in FORECASTERS.items()
}


def portfolio(task: str) -> list[str]:
    return [*FORECASTERS, "two_stage"] if task == "forecast" else list(PORTFOLIO)


def of_kind(kind: str, task: str) -> list[str]:
    return [name for name, entry in MODELS.items() if entry.kind == kind and task in entry.tasks]
