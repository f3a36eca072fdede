"""A booster's trees in LightGBM's text format, so that they can be served without Python."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from treetrial.arrays import Flags, Floats
from treetrial.learners.common.columns import Columns
from treetrial.trees.core.losses import Logistic, Loss, Poisson, Softmax
from treetrial.trees.core.tree import Tree

# The bits of LightGBM's `decision_type`.
CATEGORICAL, MISSING_LEFT, NAN_IS_MISSING = 1, 2, 8
LARGEST = 1e300  # LightGBM's stand-in for infinity
MOST_LEAVES = 1_000_000
type Levels = dict[
    int, Flags
]  # for some categories, those of missing and the levels that can arrive


class Origin(NamedTuple):
    """The columns that one of the trees' features is made from."""

    columns: list[int]
    # For categories, its value with an axis for each, on which missing comes before the levels.
    values: Floats | None = None


def require_room(leaves: int) -> None:
    if leaves > MOST_LEAVES:
        raise ValueError(
            f"the export would need over {MOST_LEAVES:,} leaves. LightGBM cannot split on a pair of "
            "categories, so fit an OrderedGBDT with max_combinations=0"
        )


@dataclass
class _Writer:
    """One tree. A split on a statistic of two categories becomes several splits on one at a time."""

    tree: Tree
    origins: list[Origin]
    n_levels: list[int]
    earlier: int  # the leaves of the trees before it
    splits: list[dict[str, Any]] = field(default_factory=list)
    leaves: list[int] = field(default_factory=list)
    bitsets: list[list[int]] = field(default_factory=list)

    def visit(self, at: int, levels: Levels) -> int:
        """The number of the split that stands for this node, or the complement of its leaf's."""
        node = self.tree.nodes[at]
        if not (left := int(node["left"])):
            self.leaves.append(at)
            require_room(self.earlier + len(self.leaves))
            return -len(self.leaves)
        columns, values = self.origins[node["feature"]]
        if values is None and not self.n_levels[columns[0]]:
            kind = NAN_IS_MISSING + MISSING_LEFT * (not node["missing_right"])
            threshold = float(np.clip(node["threshold"], -LARGEST, LARGEST))
            return self._split(at, columns[0], threshold, kind, (left, levels), (left + 1, levels))
        if values is not None:
            return self._on_categories(at, columns, values <= node["threshold"], levels)
        listed = np.isin(np.arange(self.n_levels[columns[0]]), self.tree.left_levels(at))
        return self._on_categories(
            at, columns, np.append(not node["missing_right"], listed), levels
        )

    def _on_categories(self, at: int, columns: list[int], goes_left: Flags, levels: Levels) -> int:
        left = int(self.tree.nodes["left"][at])
        possible = [levels.get(each, np.ones(self.n_levels[each] + 1, bool)) for each in columns]
        sides = goes_left[np.ix_(*possible)]
        if sides.all() or not sides.any():
            return self.visit(left + (not sides.any()), levels)
        # The levels of one category that lead to the same outcome stay together.
        axis = int(sides.ndim == 2 and (sides == sides[0]).all())
        rows = np.moveaxis(sides, axis, 0).reshape(sides.shape[axis], -1)
        group = np.unique(rows, axis=0, return_inverse=True)[1]
        column, part = columns[axis], possible[axis].copy()
        part[part] = group <= group.max() // 2
        # LightGBM sends a missing value to the right.
        part = possible[axis] & ~part if part[0] else part
        words = np.packbits(np.pad(part[1:], (0, -(len(part) - 1) % 32)), bitorder="little")
        self.bitsets.append(words.view("<u4").tolist())
        children = ((at, levels | {column: each}) for each in (part, possible[axis] & ~part))
        return self._split(
            at, column, len(self.bitsets) - 1, CATEGORICAL + NAN_IS_MISSING, *children
        )

    def _split(
        self, at: int, column: int, threshold: float, kind: int, *children: tuple[int, Levels]
    ) -> int:
        node, number = self.tree.nodes[at], len(self.splits)
        split = {"split_feature": column, "threshold": threshold, "decision_type": kind}
        split |= {"split_gain": float(node["gain"]), "internal_count": max(int(node["rows"]), 1)}
        self.splits.append(split)
        split["left_child"], split["right_child"] = (self.visit(*each) for each in children)
        return number

    def lines(self, start: float) -> dict[str, Any]:
        self.visit(0, {})
        found = {"num_leaves": len(self.leaves), "num_cat": len(self.bitsets)}
        lists = {key: [each[key] for each in self.splits] for key in (self.splits or [{}])[0]}
        lists["leaf_value"] = (self.tree.values[self.leaves, 0] + start).tolist()
        lists["leaf_count"] = self.tree.nodes["rows"][self.leaves].clip(1).tolist()
        if self.bitsets:
            lists["cat_boundaries"] = np.cumsum([0, *map(len, self.bitsets)]).tolist()
            lists["cat_threshold"] = [word for each in self.bitsets for word in each]
        return found | {key: " ".join(map(str, each)) for key, each in lists.items()}


def _objective(loss: Loss) -> str:
    """Only its link function matters, so Tweedie's loss is written as Poisson's."""
    links = {
        Softmax: f"multiclass num_class:{loss.outputs}",
        Logistic: "binary sigmoid:1",
        Poisson: "poisson",
    }
    return next((name for kind, name in links.items() if isinstance(loss, kind)), "regression")


def model_text(
    trees: list[Tree], start: Floats, loss: Loss, columns: Columns, origins: list[Origin]
) -> str:
    n_levels, leaves = columns.n_levels.tolist(), 0
    header = {
        "version": "v4",
        "num_class": len(start),
        "num_tree_per_iteration": len(start),
        "label_index": 0,
        "max_feature_idx": len(n_levels) - 1,
        "objective": _objective(loss),
        "feature_names": " ".join(
            re.sub(r'[\s",:=\[\]{}\\]', "_", name) or "_" for name in columns.names
        ),
        "feature_infos": " ".join(
            ":".join(map(str, range(-1, each))) if each else "none" for each in n_levels
        ),
    }
    blocks: list[dict[str, Any]] = [header]
    for number, tree in enumerate(trees):
        own = _Writer(tree, origins, n_levels, leaves).lines(
            start[number] if number < len(start) else 0
        )
        blocks.append({"Tree": number} | own)
        leaves += own["num_leaves"]
    text = "\n\n".join(
        "\n".join(f"{key}={each}" for key, each in block.items()) for block in blocks
    )
    return (
        f"tree\n{text}\n\n\nend of trees\n\npandas_categorical:{json.dumps(columns.typed_levels)}\n"
    )
