"""SHAP values for our own trees, from LightGBM's TreeSHAP.

The trees are written out in LightGBM's text format, which can say all that they do.
"""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import numpy as np

from treetrial.arrays import Floats, Ints

CATEGORICAL, MISSING_GOES_LEFT, MISSING_IS_NAN = 1, 2, 8


def shap_values(trees: Any, X: Floats, n_levels: Ints, outputs: int, threads: int = 1) -> Floats:
    """Row by feature by output: what each feature adds to an ensemble's summed leaves.

    Two classes mirror each other, so only the second's values are given.
    """
    # Imported by name, so that upgrading LightGBM does not retrain every model that it explains.
    lightgbm = import_module("lightgbm")

    # LightGBM sends a missing category to the right, so it becomes a level of its own.
    X = np.where(np.isnan(X) & (n_levels > 0), n_levels, X)
    width, values = trees.values.shape[1], np.zeros((*X.shape, outputs))
    first = int(outputs == 2)
    for output in range(first, outputs):
        own = (trees[at] for at in range(len(trees)) if width > 1 or at % outputs == output)
        blocks = [_tree_text(tree, output % width, n_levels) for tree in own if len(tree.nodes) > 1]
        if blocks:
            model = lightgbm.Booster(model_str=_model_text(blocks, X.shape[1]))
            found = model.predict(X, pred_contrib=True, num_threads=threads)
            values[:, :, output] = np.asarray(found)[:, :-1]
    return values[:, :, first:]


def _lines(fields: dict[str, Iterable[Any]]) -> str:
    return "".join(f"{key}={' '.join(map(str, each))}\n" for key, each in fields.items())


def _model_text(blocks: list[str], features: int) -> str:
    header: dict[str, Iterable[Any]] = {
        "version": ["v4"],
        "num_class": [1],
        "num_tree_per_iteration": [1],
        "label_index": [0],
        "max_feature_idx": [features - 1],
        "objective": ["regression"],
        "feature_names": [f"f{at}" for at in range(features)],
        "feature_infos": ["none"] * features,
    }
    trees = "".join(f"Tree={at}\n{block}\n\n" for at, block in enumerate(blocks))
    return f"tree\n{_lines(header)}\n{trees}end of trees\n\npandas_categorical:null\n"


def _tree_text(tree: Any, column: int, n_levels: Ints) -> str:
    leaf, nodes = tree.is_leaf, tree.nodes
    inner = np.flatnonzero(~leaf)
    number, left = np.where(leaf, -leaf.cumsum(), (~leaf).cumsum() - 1), nodes["left"][inner]
    # An empty leaf gets a sliver of a row, since TreeSHAP divides by the counts.
    counts = (nodes["rows"] * (2**29 // int(nodes["rows"][0])) + 1).tolist()
    for parent, child in zip(inner[::-1].tolist(), left[::-1].tolist(), strict=True):
        counts[parent] = counts[child] + counts[child + 1]
    feature, missing_left = nodes["feature"][inner], nodes["missing_right"][inner] == 0
    is_category = n_levels[feature] > 0
    sets = []
    for at in np.flatnonzero(is_category):
        bits = np.zeros(n_levels[feature[at]] // 32 * 32 + 32, bool)
        bits[tree.left_levels(inner[at])], bits[n_levels[feature[at]]] = True, missing_left[at]
        sets.append(np.packbits(bits, bitorder="little").view(np.uint32))
    thresholds = nodes["threshold"][inner].clip(-1e300, 1e300)
    fields: dict[str, Iterable[Any]] = {
        "num_leaves": [leaf.sum()],
        "num_cat": [len(sets)],
        "split_feature": feature.tolist(),
        "threshold": np.where(is_category, is_category.cumsum() - 1, thresholds).tolist(),
        "decision_type": np.where(
            is_category, CATEGORICAL, MISSING_IS_NAN + MISSING_GOES_LEFT * missing_left
        ).tolist(),
        "left_child": number[left].tolist(),
        "right_child": number[left + 1].tolist(),
        "leaf_value": tree.values[leaf, column].tolist(),
        "leaf_count": np.array(counts)[leaf].tolist(),
        "internal_count": np.array(counts)[inner].tolist(),
    }
    if sets:
        fields["cat_boundaries"] = np.cumsum([0, *map(len, sets)]).tolist()
        fields["cat_threshold"] = np.concatenate(sets).tolist()
    return _lines(fields)
