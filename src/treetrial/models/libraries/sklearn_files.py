"""scikit-learn's only format is a pickle, so its trees are saved as plain arrays instead."""

from pathlib import Path
from typing import Any

import numpy as np

from treetrial.arrays import Floats
from treetrial.errors import InputError
from treetrial.models.tree_shap import shap_values

FIELDS = (
    "children_left",
    "children_right",
    "feature",
    "threshold",
    "missing_go_to_left",
    "n_node_samples",
    "value",
)


def save_trees(estimators: list[Any], path: Path) -> None:
    trees = [each.tree_ for each in estimators]
    arrays = {name: np.concatenate([getattr(tree, name) for tree in trees]) for name in FIELDS}
    np.savez(path, allow_pickle=False, sizes=[tree.node_count for tree in trees], **arrays)


class SavedTrees:
    """Predicts as the estimator did, through our own trees."""

    def __init__(self, path: Path, threads: int) -> None:
        from treetrial.trees.core.ensemble import Ensemble

        with np.load(path) as saved:
            ends = saved["sizes"].cumsum()[:-1]
            trees = map(_convert, *(np.split(saved[name], ends) for name in FIELDS), strict=True)
            self._trees, self._threads, self._path = Ensemble.of(list(trees)), threads, path

    def _checked_outputs(self, X: Floats) -> int:
        outputs = self._trees.values.shape[-1]
        if not self._trees.is_valid(np.zeros(X.shape[1], int), outputs):
            raise InputError(f"{self._path} is damaged")
        return outputs

    def predict_proba(self, X: Floats) -> Floats:
        from treetrial.trees.runtime.thread_pool import ThreadPool

        sums = np.zeros((len(X), self._checked_outputs(X)))
        with ThreadPool(self._threads) as pool:
            self._trees.add_to(sums, X, pool)
        return sums / len(self._trees)

    def contributions(self, X: Floats) -> Floats:
        """Row by output by column."""
        no_levels, outputs = np.zeros(X.shape[1], int), self._checked_outputs(X)
        values = shap_values(self._trees, X.astype(float), no_levels, outputs, self._threads)
        return values.transpose(0, 2, 1) / len(self._trees)

    def predict(self, X: Floats) -> Floats:
        return self.predict_proba(X)[:, 0]


def _convert(
    left: Any, right: Any, feature: Any, threshold: Any, missing_left: Any, rows: Any, value: Any
) -> Any:
    from treetrial.trees.core.tree import NODE, Tree

    # Our trees keep siblings side by side.
    inner = left >= 0
    order = np.concatenate([[0], np.column_stack([left[inner], right[inner]]).ravel()])
    nodes = np.zeros(len(order), NODE)
    nodes["left"] = np.where(inner, 2 * inner.cumsum() - 1, 0)[order]
    nodes["feature"], nodes["threshold"] = feature.clip(0)[order], threshold[order]
    nodes["missing_right"], nodes["rows"] = missing_left[order] == 0, rows[order]
    return Tree(nodes, value[order, 0], np.empty(0, np.uint64))
