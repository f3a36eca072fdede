"""The article's figures for its two studies, read from the pipeline's own outputs."""

from pathlib import Path

import numpy as np

from treetrial.evaluation.predictions import load_predictions
from treetrial.evaluation.results import Results

BOOSTERS = ("xgboost", "lightgbm", "catboost")


def fraud_figures(results: Results, predictions: list[Path]) -> dict[str, float]:
    frauds = results.splits.set_index("split")["class 1"]
    fixed = results.test_alerts("fixed").set_index(["model", "condition"])
    capacity = results.test_alerts("capacity").set_index(["model", "condition"])
    figures = {"fraud_positives": frauds.sum(), "fraud_test_positives": frauds["test"]}
    for model in BOOSTERS:
        figures[f"{model}_base_tp"] = fixed["tp"][model, "base"]
        for condition in "base", "weighted":
            figures[f"{model}_{condition}_alerts"] = capacity["alerts"][model, condition]
    weighted = fixed.loc["catboost", "weighted"].drop(["alerts", "threshold"])
    return figures | weighted.add_prefix("catboost_weighted_").to_dict()


def sales_figures(results: Results, predictions: list[Path]) -> dict[str, float]:
    splits = results.splits.set_index("split")
    clean, contaminated = results.scores("test"), results.scores("test", "contaminated")
    loaded = load_predictions(predictions)
    scored = {(each.model, each.condition, each.split): each for each in loaded}
    test, spoilt = scored["xgboost", "base", "test"], scored["xgboost", "contaminated", "test"]
    errors = test.predicted - test.target
    return clean.loc["xgboost"].add_prefix("xgboost_").to_dict() | {
        "sales_train_rows": splits["rows"]["train"],
        "sales_contaminated_rows": spoilt.fit_info["altered_targets"],
        "contamination_hurts": (contaminated > clean)[["mae", "rmse"]].all(axis="columns").sum(),
        "sales_test_total": splits["sum"]["test"],
        "xgboost_absolute_error": np.abs(errors).sum(),
        "xgboost_squared_error": np.square(errors).sum(),
        "xgboost_signed_error": errors.sum(),
        "xgboost_second_row_error": errors[1],
    }


FIGURES = {"fraud": fraud_figures, "sales": sales_figures}
