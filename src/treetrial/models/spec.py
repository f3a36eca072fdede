"""All that a study knows of a model before it fits one."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from treetrial.config.study import TASKS

CLASSES, QUANTITIES, SERIES = ("classification",), ("regression", "forecast"), ("forecast",)
TABLES = ("classification", "regression")

# The study's parameters that each family of models accepts.
SIZE = "max_depth max_leaves"
TREE = f"{SIZE} min_samples_leaf max_features transform"
FOREST = f"{TREE} n_estimators"
BOOSTER = "n_estimators learning_rate max_depth max_features reg_lambda subsample loss transform"
NEWTON = f"{BOOSTER} max_leaves reg_alpha gamma min_child_weight"
HISTOGRAM = f"{NEWTON} min_samples_leaf max_bins category_smoothing"
FORECASTING = {
    "learning_rate": 0.08,
    "subsample": 0.5,
    "max_features": 0.5,
    "reg_lambda": 20,
    "category_smoothing": 50,
}
MEMBER_CELLS = 60_000_000


class Range(NamedTuple):
    """Whole numbers are searched if both ends are given as such."""

    low: float
    high: float
    log: bool = False


RANGES = {
    "learning_rate": Range(0.005, 0.25, log=True),
    "max_leaves": Range(2, 200, log=True),
    "max_depth": Range(1, 8),
    "min_samples_leaf": Range(1, 64, log=True),
    "min_child_weight": Range(0.1, 16.0, log=True),
    "subsample": Range(0.7, 1.0),
    "max_features": Range(0.4, 1.0),
    "reg_lambda": Range(0.0, 20.0),
    "category_smoothing": Range(1.0, 100.0, log=True),
    "max_cat_threshold": Range(2, 64, log=True),
}
# AdaBoost takes whole steps, and a forest may draw the square root of thousands of columns.
WIDER_RANGES = {"learning_rate": Range(0.05, 1.0, log=True), "max_features": Range(0.01, 1.0)}


@dataclass(frozen=True)
class ModelSpec:
    name: str
    adapter: str  # a subclass of Model, in the file that declares this
    kind: Literal["library", "ours", "baseline", "oracle", "ensemble", "part"]
    params: str = ""  # the keys that it accepts under `params`
    tasks: tuple[str, ...] = TASKS
    defaults: dict[str, Any] = field(default_factory=dict)  # where they are not its library's
    fixed: str = ""  # the keys that tuning leaves alone, so that its search holds the default
    ranges: dict[str, Range] = field(default_factory=dict)  # where the usual ones do not suit it
    learner: str = ""  # for one of ours, module:class, less "Classifier" or "Regressor"
    uses: str = ""  # another model that it fits
    # A slow model learns from a sample of so many rows times columns.
    most_cells: int | None = None
    folds: bool = True  # whether a study's folds apply to it
    served: bool = True  # False if it needs what a new file does not have, and so never wins
    reads_features: bool = False  # of a baseline; the tree models all do
    needs: str = ""  # a study key without which this baseline is left out
    on_request: bool = False  # whether this baseline runs only if `models` lists it
    needs_amounts: bool = False  # whether it tells zeros apart, and so cannot learn a residual
    # Its share of the mix that a forecast's blend starts from, for smooth and for intermittent series.
    prior: tuple[float, float] | None = (2, 2)  # None keeps it out of that blend.
    for_panels: str = ""  # the model that does this ensemble's work in a forecast
    most_rounds: int | None = None  # of a member whose steps do not grow with the table
    joins: tuple[str, ...] = ()  # the ensembles that take this baseline as a member
    portfolio_for: tuple[str, ...] = ()  # the tasks whose default study fits it
    settings: dict[str, Any] = field(default_factory=dict)  # in the portfolio, on a small table
    logs: bool = False  # whether it learns the logarithm of a skewed target, whatever the metric
    grows: bool = False  # whether it gets more leaves on a larger table
    fallback_for: tuple[str, ...] = ()  # the tasks in which it scores the rows that no model can
    favoured_for: tuple[str, ...] = ()  # the tasks in which it gives way only to a clear lead
    benchmark_for: tuple[str, ...] = ()  # the tasks whose plots show it beside the winner
    rank: int = 9  # Models of one kind are listed in this order.
    # The registry fills these in.
    module: str = ""
    variant_of: str = ""
    tuned: bool = False

    def accepts(self, key: str) -> bool:
        return key in self.params.split()

    @property
    def is_tree_model(self) -> bool:
        return self.kind in ("library", "ours")

    @property
    def learns(self) -> bool:
        return self.is_tree_model or self.reads_features

    @property
    def stops_early(self) -> bool:
        """Whether it is a gradient booster, whose rounds validation can choose."""
        return self.accepts("subsample")

    @property
    def can_be_monotone(self) -> bool:
        return self.stops_early or not self.is_tree_model

    @property
    def space(self) -> dict[str, Range]:
        """What tuning searches. It has at most one limit on a tree's size, and one on a leaf's."""
        fixed = self.fixed.split() + ["min_child_weight"] * self.accepts("min_samples_leaf")
        ranges = RANGES | ({} if self.stops_early else WIDER_RANGES) | self.ranges
        return {key: each for key, each in ranges.items() if self.accepts(key) and key not in fixed}
