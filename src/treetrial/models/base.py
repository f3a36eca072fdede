"""The interface behind which every model stands, and the registry that finds one by name."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from treetrial.arrays import Floats
from treetrial.catalog import MODELS
from treetrial.tables.dataset import Inputs, Rows


@dataclass(frozen=True)
class Setup:
    name: str
    n_classes: int  # 0 when the target is a quantity
    seed: int
    threads: int = 1
    params: dict[str, Any] = field(default_factory=dict)
    class_weights: Floats | None = None

    def weights(self, rows: Rows) -> Floats | None:
        return None if self.class_weights is None else self.class_weights[rows.target]


class Model(ABC):
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.chosen: dict[str, int] = {}  # what fitting decided, such as the number of rounds

    @abstractmethod
    def fit(self, train: Rows, valid: Rows) -> None:
        """Learn from `train`. `valid` may only tell the model when to stop."""

    @abstractmethod
    def predict(self, rows: Inputs) -> Floats:
        """A quantity for each row, or a probability for each row and class."""


def make_model(setup: Setup) -> Model:
    entry = MODELS[setup.name]
    return getattr(import_module(entry.modules[0]), entry.home.partition(":")[2])(setup)
