"""The articles' worked examples: their tables, and the published figures read from them."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_regression
from sklearn.model_selection import train_test_split

from treetrial.article.claims import steps
from treetrial.article.claims.steps import GAMMA, LAMBDA, RATE, sse
from treetrial.learners.bagging import variance_of_mean
from treetrial.learners.gbdt import GBDTRegressor
from treetrial.learners.newton_gbdt import NewtonGBDTRegressor
from treetrial.trees.core.derivatives import logistic
from treetrial.trees.core.gain import leaf_weight
from treetrial.trees.core.losses import Logistic

type Tables = dict[str, pd.DataFrame]
type Worked = tuple[Tables, dict[str, float]]


def _stump(rate: float) -> GBDTRegressor:
    return GBDTRegressor(n_estimators=1, max_depth=1, learning_rate=rate)


def _error_after(round_: pd.DataFrame) -> float:
    return sse(round_["y"], round_["prediction"].to_numpy())


def fraud(table: pd.DataFrame) -> Worked:
    splits = steps.category_splits(table, ["merchant_type", "merchant_id"])
    kind, merchant = splits.loc["merchant_type"], splits.loc["merchant_id"]
    rows = steps.gradients(logistic, table["y"], 0.0)[["g", "h"]]
    large, far = table["amount"] > 350, table["distance"] > 160
    rows["leaf"] = np.select([large, far], ["large", "far"], "usual")
    rows[["leaf_g", "leaf_h"]] = rows.groupby("leaf")[["g", "h"]].transform("sum")
    sums = rows[["leaf_g", "leaf_h"]].to_numpy()
    rows["leaf_weight"] = [leaf_weight(g, h, LAMBDA, 0) for g, h in sums]
    rows["probability"] = Logistic().predict(RATE * rows[["leaf_weight"]].to_numpy())[:, 1]
    return {"fraud_category_splits": splits, "fraud_logistic_round": rows}, {
        "id3_root_entropy": kind["entropy_before"],
        "id3_type_entropy": kind["entropy_after"],
        "id3_type_gain": kind["information_gain"],
        "id3_id_gain": merchant["information_gain"],
        "c45_type_split_info": kind["split_information"],
        "c45_type_ratio": kind["gain_ratio"],
        "c45_id_split_info": merchant["split_information"],
        "c45_id_ratio": merchant["gain_ratio"],
        "gini_retail": steps.gini(table.query("merchant_type == 'retail'")["y"]),
        "gini_weighted": kind["gini_after"],
        "gini_drop": kind["gini_before"] - kind["gini_after"],
        "logistic_s5_gradient": rows["g"]["S5"],
        "logistic_s5_hessian": rows["h"]["S5"],
        "logistic_leaf_g": rows["leaf_g"]["S1"],
        "logistic_leaf_h": rows["leaf_h"]["S1"],
        "logistic_s1_probability": rows["probability"]["S1"],
    }


def sales_first_order(table: pd.DataFrame) -> Worked:
    cuts = steps.cart_cuts(table, ["discount", "lag7"])
    cut = cuts.loc["discount", 25]
    # The article fixes this split in advance; left to itself, the stump would cut at 35.
    round_ = steps.boosting_round(_stump(RATE), table[["discount"]] > 25, table["y"])
    return {"sales_cart_cuts": cuts, "sales_gbdt_round": round_}, {
        "cart_left_mean": cut["mean_left"],
        "cart_right_mean": cut["mean_right"],
        "cart_top_leaf_mean": cuts["mean_right"]["discount", 35],
        "cart_root_sse": sse(table["y"]),
        "cart_split_sse": cut["sse_after"],
        "cart_left_sse": cut["sse_left"],
        "cart_right_sse": cut["sse_right"],
        "cart_sse_drop": cut["sse_drop"],
        "gbdt_d6_residual": -round_["g"]["D6"],
        "gbdt_left_leaf": round_["leaf_weight"]["D1"],
        "gbdt_right_leaf": round_["leaf_weight"]["D8"],
        "gbdt_round_sse": _error_after(round_),
    }


def sales_second_order(table: pd.DataFrame) -> Worked:
    columns, y = ["discount", "lag7"], table["y"]
    newton = partial(NewtonGBDTRegressor, learning_rate=RATE, reg_lambda=LAMBDA, gamma=GAMMA)
    stump = steps.boosting_round(newton(n_estimators=1, max_depth=1), table[columns], y)
    tree = steps.boosting_round(newton(n_estimators=1, max_depth=2), table[columns], y)
    left, right = table.query("discount <= 25"), table.query("discount > 25")
    nodes = {"root": table, "left": left, "right": right}
    cuts = {node: steps.newton_cuts(rows, columns, steps.mean(y)) for node, rows in nodes.items()}
    gains = {node: each["net_gain"] for node, each in cuts.items()}
    tables = {"sales_newton_cuts": pd.concat(cuts, names=["node"]), "sales_newton_round": tree}
    return tables, {
        "newton_root_gain": gains["root"]["discount", 25],
        "newton_right_weight": stump["leaf_weight"]["D8"],
        "newton_left_prediction": stump["prediction"]["D1"],
        "newton_right_prediction": stump["prediction"]["D8"],
        "newton_round_sse": _error_after(stump),
        "newton_first_candidate": gains["root"]["discount", 5],
        "newton_best_threshold": gains["root"]["discount"].idxmax(),
        "newton_left_best_gain": gains["left"].max(),
        "newton_right_best_gain": gains["right"].max(),
        "newton_d6_weight": tree["leaf_weight"]["D6"],
        "newton_d8_weight": tree["leaf_weight"]["D8"],
        "newton_d6_prediction": tree["prediction"]["D6"],
        "newton_d8_prediction": tree["prediction"]["D8"],
        "newton_d8_next_gradient": tree["next_g"]["D8"],
    }


def sales_bins_and_categories(table: pd.DataFrame) -> Worked:
    bins = steps.histogram(table, "discount", [20, 30])
    statistics = steps.target_statistics(table, "promo_type")
    return {"sales_histogram": bins, "sales_target_statistics": statistics}, {
        "histogram_first_g": bins["g"][20],
        "histogram_first_h": bins["h"][20],
        "histogram_two_g": bins["running_g"][30],
        "histogram_two_h": bins["running_h"][30],
        "leaky_campaign_mean": statistics["plain_mean"]["D6"],
        "ordered_d6": statistics["ordered_statistic"]["D6"],
        "ordered_d8": statistics["ordered_statistic"]["D8"],
    }


def load(table: pd.DataFrame) -> Worked:
    columns = ["temperature", "hour", "holiday"]
    cuts = steps.cart_cuts(table, columns)
    round_ = steps.boosting_round(_stump(RATE), table[columns], table["y"])
    return {"load_cart_cuts": cuts, "load_gbdt_round": round_}, {
        "load_left_sse": cuts["sse_left"]["temperature", 25],
        "load_right_sse": cuts["sse_right"]["temperature", 25],
        **{f"load_{name}_sse": cuts["sse_after"][name].min() for name in columns},
        "load_start": round_["start"]["L1"],
        "load_left_leaf": round_["leaf_weight"]["L1"],
        "load_cool_prediction": round_["prediction"]["L1"],
        "load_warm_prediction": round_["prediction"]["L4"],
        "load_hour14_residual": -round_["next_g"]["L4"],
    }


def four_points(table: pd.DataFrame) -> Worked:
    round_ = steps.boosting_round(_stump(0.1), table[["x"]], table["y"])
    before, after = sse(table["y"]), _error_after(round_)
    return {"four_points_gbdt_round": round_}, {
        "four_start": round_["start"]["P1"],
        "four_start_sse": before,
        "four_left_prediction": round_["prediction"]["P1"],
        "four_right_prediction": round_["prediction"]["P4"],
        "four_round_sse": after,
        "four_percent_drop": 100 * (before - after) / before,
    }


def without_a_table() -> Worked:
    X, y = make_regression(n_samples=1000, n_features=5, noise=0.3, random_state=42)
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=42)
    model = GBDTRegressor(n_estimators=200, max_depth=3, learning_rate=0.05, n_jobs=1)
    model.fit(X_train, y_train)
    return {}, {
        "bagging_variance": variance_of_mean(variance=100, correlation=0.2, trees=10),
        "handwritten_train_mse": np.square(model.predict(X_train) - y_train).mean(),
        "handwritten_test_mse": np.square(model.predict(X_test) - y_test).mean(),
    }


def work_examples(folder: Path) -> Worked:
    given = {path.stem: pd.read_csv(path, index_col="row") for path in folder.glob("*.csv")}
    worked = [
        fraud(given["fraud"]),
        sales_first_order(given["sales"]),
        sales_second_order(given["sales"]),
        sales_bins_and_categories(given["sales"]),
        load(given["load"]),
        four_points(given["four_points"]),
        without_a_table(),
    ]
    tables = {name: table.reset_index() for each, _ in worked for name, table in each.items()}
    return tables, {name: float(value) for _, each in worked for name, value in each.items()}
