"""The tree that every twin grows: a node has a value, and a child for each of its conditions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import indent

import numpy as np

from treetrial.learners.reference.base import Floats, Mask

OPERATORS = {
    "=": np.equal,
    "<=": np.less_equal,
    ">": np.greater,
    "<": np.less,
    ">=": np.greater_equal,
}
OPPOSITES = {"<=": ">", "<": ">="}


@dataclass(frozen=True)
class Condition:
    feature: int
    operator: str
    value: float
    missing: bool | None = None  # whether a row without a value takes this branch, if that is known

    def holds(self, X: Floats) -> Mask:
        x = X[:, self.feature]
        return np.where(np.isnan(x), bool(self.missing), OPERATORS[self.operator](x, self.value))

    def opposite(self) -> Condition:
        """The right branch that goes with this left one."""
        missing = None if self.missing is None else not self.missing
        return Condition(self.feature, OPPOSITES[self.operator], self.value, missing)

    def __str__(self) -> str:
        if np.isnan(self.value):
            return f"x{self.feature} is missing"
        text = f"x{self.feature} {self.operator} {self.value:g}"
        return f"{text} or missing" if self.missing else text


@dataclass
class Node:
    value: Floats  # class shares, or one number
    weight: float  # of the training rows that came here
    children: dict[Condition, Node] = field(default_factory=dict)

    def predict(self, X: Floats) -> Floats:
        """A row goes down while some condition holds, and takes the value of the node where it stops."""
        values = np.tile(self.value, (len(X), 1))
        for condition, child in self.children.items():
            rows = condition.holds(X)
            values[rows] = child.predict(X[rows])
        return values

    def leaves(self) -> Iterator[Node]:
        if not self.children:
            yield self
        for child in self.children.values():
            yield from child.leaves()

    def __str__(self) -> str:
        if not self.children:
            return "predict " + " ".join(f"{each:.4g}" for each in self.value)
        return "\n".join(
            f"if {condition}:\n{indent(str(child), '    ')}"
            for condition, child in self.children.items()
        )


def midpoints(x: Floats) -> Floats:
    """The places where a column can be cut: halfway between each value and the next."""
    values = np.unique(x[~np.isnan(x)])
    return (values[:-1] + values[1:]) / 2
