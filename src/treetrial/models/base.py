"""The interface behind which every model stands."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from treetrial.arrays import Floats
from treetrial.errors import InputError
from treetrial.features.dataset import Inputs, Rows
from treetrial.files import read_json, write_json
from treetrial.models.registry import MODELS
from treetrial.models.spec import ModelSpec

FORMAT = 1
MOST_ROUNDS = 2000
COUNT_LOSSES = ("poisson", "tweedie")
type Score = Callable[[Floats, Floats, Floats | None], float]  # of targets, predictions and weights


@dataclass(frozen=True)
class ModelConfig:
    name: str
    n_classes: int  # 0 when the target is a quantity
    seed: int
    threads: int = 1
    params: dict[str, Any] = field(default_factory=dict)
    class_weights: Floats | None = None
    resampling: str | None = None
    most_rounds: int = MOST_ROUNDS  # of a booster that stops early
    rounds: int | None = None  # of a refitted booster: as many as validation chose
    floored: bool = True  # unless the targets were spoilt, and say nothing of the sign
    monotone: dict[str, int] = field(default_factory=dict)  # directions, by encoded column
    score: Score | None = None  # to minimise, where the study's metric is not the loss
    wants_median: bool = False  # whether the study's metric is of absolute errors
    scaled_errors: bool = False  # whether it counts every series alike
    train_rows: int = 0
    relative: tuple[str, ...] = ()  # the encoded columns that are in the units of the target
    smearing: float | None = None  # of a refitted model of a logarithm: as validation chose

    @property
    def spec(self) -> ModelSpec:
        return MODELS[self.name]

    @property
    def loss(self) -> str:
        return self.params.get("loss", "squared_error")

    @property
    def fixed_rounds(self) -> int | None:
        """A booster's number of rounds, unless it is to stop early."""
        return self.params.get("n_estimators", self.rounds)

    def size_limits(self) -> dict[str, int | None]:
        """Either limit on a tree's size lifts the model's default for the other."""
        limits = {key: self.params.get(key) for key in ("max_depth", "max_leaves")}
        return limits if any(limits.values()) else {}

    def directions(self, rows: Inputs) -> list[int]:
        return [self.monotone.get(name, 0) for name in rows.features]

    def weights(self, rows: Rows) -> Floats | None:
        if self.class_weights is None:
            return rows.weights
        return self.class_weights[rows.target] * (1 if rows.weights is None else rows.weights)


class Model(ABC):
    # The attributes that `predict` needs, besides what `_write` puts in files of its own.
    saved: ClassVar[tuple[str, ...]] = ()

    def __init__(self, config: ModelConfig) -> None:
        self.config = config
        self.chosen: dict[str, Any] = {}  # what fitting decided, such as the number of rounds
        self.curve: list[float] = []  # a booster's validation loss after each round

    def fit(self, train: Rows, valid: Rows) -> None:
        """Learn from `train`. `valid` may only tell the model when to stop."""
        raise NotImplementedError(f"{self.config.name} is made from fitted models")

    @abstractmethod
    def predict(self, rows: Inputs) -> Floats:
        """A quantity for each row, or a probability for each row and class."""

    def explainer_model(self) -> Model:
        """The one model that explains this one."""
        return self

    def gains(self, rows: Inputs) -> Floats:
        """Each feature's total gain."""
        raise NotImplementedError

    def contributions(self, rows: Inputs) -> Floats:
        """SHAP values: row by feature by output. Two classes have one output, for class 1."""
        raise NotImplementedError

    @property
    def explains(self) -> bool:
        return type(self).contributions is not Model.contributions

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._write(folder)
        state = {name: getattr(self, name) for name in self.saved}
        about = {"format": FORMAT, "model": self.config.name, "n_classes": self.config.n_classes}
        write_json(about | {"state": state}, folder / "model.json")

    def _write(self, folder: Path) -> None:
        return None

    def _read(self, folder: Path) -> None:
        return None


class Wrapper(Model):
    """Fits another model to a changed target. Its explanations are in the units of that one."""

    inner: Model

    def gains(self, rows: Inputs) -> Floats:
        return self.inner.gains(rows)

    @property
    def explains(self) -> bool:
        return self.inner.explains

    def contributions(self, rows: Inputs) -> Floats:
        return self.inner.contributions(rows)

    def _write(self, folder: Path) -> None:
        self.inner.save(folder / "relative")

    def _read(self, folder: Path) -> None:
        self.inner = load_model(folder / "relative", self.config.threads)


def make_model(config: ModelConfig) -> Model:
    return getattr(import_module(config.spec.module), config.spec.adapter)(config)


def load_model(folder: Path, threads: int = 1) -> Model:
    if (folder / "failure.json").exists():
        raise InputError("it was not trained")
    about = read_json(folder / "model.json")
    if about["format"] > FORMAT:
        raise InputError(f"{folder} was saved by a newer treetrial; upgrade to use it")
    model = make_model(ModelConfig(about["model"], about["n_classes"], seed=0, threads=threads))
    vars(model).update(about["state"])
    model._read(folder)
    return model
