"""Every model's name, home and settings, known without importing any of them."""

from dataclasses import dataclass
from typing import Literal

TASKS = ("classification", "regression", "forecast")


@dataclass(frozen=True)
class Entry:
    home: str  # module:class, under treetrial.models
    kind: Literal["library", "baseline", "oracle"]
    params: str = ""  # the keys that it accepts under `params`
    tasks: tuple[str, ...] = TASKS

    @property
    def module(self) -> str:
        return f"treetrial.models.{self.home.partition(':')[0]}"


BOOSTER = "n_estimators learning_rate max_depth max_features reg_lambda max_bins"
NEWTON = f"{BOOSTER} max_leaves subsample reg_alpha gamma min_child_weight"
TREE = "max_depth max_leaves min_samples_leaf max_features"

MODELS = {
    "xgboost": Entry("xgboost:XGBoost", "library", NEWTON),
    "lightgbm": Entry("lightgbm:LightGBM", "library", f"{NEWTON} min_samples_leaf"),
    "catboost": Entry("catboost:CatBoost", "library", f"{BOOSTER} subsample boosting"),
    "sklearn_tree": Entry("sklearn:Tree", "library", TREE),
    "sklearn_forest": Entry("sklearn:Forest", "library", f"{TREE} n_estimators"),
    "prior": Entry("constant:Constant", "baseline", tasks=("classification",)),
    "mean": Entry("constant:Constant", "baseline", tasks=("regression", "forecast")),
    "best_column": Entry("best_column:BestColumn", "baseline"),
    "linear": Entry("linear:Linear", "baseline"),
    "last_value": Entry("reference:Reference", "baseline", tasks=("forecast",)),
    "seasonal_naive": Entry("reference:Reference", "baseline", tasks=("forecast",)),
    "trailing_mean": Entry("reference:Reference", "baseline", tasks=("forecast",)),
    "oracle": Entry("reference:Reference", "oracle"),
}


def of_kind(kind: str, task: str) -> list[str]:
    return [name for name, entry in MODELS.items() if entry.kind == kind and task in entry.tasks]
