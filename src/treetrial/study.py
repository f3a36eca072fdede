"""A study's settings. Each stage takes the class that holds only what it may depend on."""

import codecs
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from treetrial.catalog import ENSEMBLES, MODELS, PORTFOLIO, TUNED, of_kind
from treetrial.errors import suggest


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_as_list)]
Count = Annotated[int, Field(ge=1)]
Counts = Annotated[list[Count], BeforeValidator(_as_list)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Share = Annotated[float, Field(gt=0, le=1)]
Amount = Annotated[float, Field(ge=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(str(key), cls.model_fields)}")
        return given


class Generated(Section):
    generator: Literal["fraud", "sales"]
    seed: Seed = 42


class Split(Section):
    column: str | None = None
    group: str | None = None
    valid: Share = 0.2
    test: Share = 0.2

    @model_validator(mode="after")
    def _leaves_training_rows(self) -> Self:
        if self.valid + self.test >= 1:
            raise ValueError("valid and test together must be less than 1")
        return self


class History(Section):
    """Forecast features. What is left out follows the step of the data."""

    lags: Counts | None = None
    means: Counts | None = None
    calendar: list[Literal["time_of_day", "weekday", "day", "month"]] | None = None


class Contamination(Section):
    rate: Share = 0.03
    size: Amount = 5.0
    seed: Seed | None = None


class Params(Section):
    n_estimators: Count | None = None
    learning_rate: Share | None = None
    max_depth: Count | None = None
    max_leaves: Annotated[int, Field(ge=2, le=131_072)] | None = None
    min_samples_leaf: Count | None = None
    max_features: Share | None = None
    subsample: Share | None = None
    reg_lambda: Amount | None = None
    reg_alpha: Amount | None = None
    gamma: Amount | None = None
    min_child_weight: Amount | None = None
    max_bins: Annotated[int, Field(ge=2, le=255)] | None = None
    category_smoothing: Amount | None = None
    boosting: Literal["ordered", "plain"] | None = None


class Spelling(Section):
    """Settles how a file writes its text, numbers and dates."""

    encoding: str = "utf-8"
    decimal: Literal[".", ","] | None = None
    dates: Literal["day_first", "month_first", "serial", "numbers"] | None = None
    missing: Names = []

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding that Python knows") from None


class TableSettings(Spelling):
    task: Literal["classification", "regression", "forecast"]
    target: str
    id: str | None = None
    time: str | None = None
    series: Names = []
    known: Names = []
    features: Names | None = None
    ignore: Names = []
    categories: Names = []
    keep: Names = []
    segments: Names = []
    split: Split = Field(default_factory=Split)

    @property
    def roles(self) -> list[tuple[str, str]]:
        """(key, column) for the columns that have a job other than being a plain feature."""
        single = {
            "target": self.target,
            "id": self.id,
            "time": self.time,
            "split": self.split.column,
            "split.group": self.split.group,
        }
        lists = {"series": self.series, "known": self.known, "ignore": self.ignore}
        return [(key, name) for key, name in single.items() if name] + [
            (key, name) for key, names in lists.items() for name in names
        ]


class FeatureSettings(TableSettings):
    positive: str | None = None
    seed: Seed = 42
    horizon: Count | None = None
    history: History = Field(default_factory=History)


class TrainingSettings(Section):
    seed: Seed = 42
    weighting: bool = False
    contamination: Contamination | None = None


class DecisionSettings(Section):
    capacity: Share | None = None


class Tuning(Section):
    trials: Count = 30


class Retrain(Section):
    """`predict` calls for retraining when a new file is past any of these."""

    drift: Amount = 0.25
    missing: Share = 0.2
    error: Amount = 0.1


class Study(DecisionSettings, TrainingSettings, FeatureSettings):
    data: str | Generated
    models: Names | None = None
    params: dict[str, Params] = {}
    folds: Annotated[int, Field(ge=1, le=100)] | None = None
    tuning: Tuning | None = None
    combine: bool | None = None
    refit: bool | None = None
    explain: bool = True
    retrain: Retrain = Field(default_factory=Retrain)

    @field_validator("data", mode="before")
    @classmethod
    def _path_or_generator(cls, given: Any) -> Any:
        return given if isinstance(given, str) else Generated.model_validate(given)

    def part(self, settings: type[Section]) -> dict[str, Any]:
        """The values of one stage's keys."""
        return self.model_dump(mode="json", include=set(settings.model_fields))

    @property
    def contenders(self) -> list[str]:
        """The tree models, each followed by its tuned twin if the study tunes."""
        chosen = [
            name
            for name in dict.fromkeys(PORTFOLIO if self.models is None else self.models)
            if MODELS[name].kind != "baseline"
        ]
        twins = {
            name: [f"{name}_tuned"] if self.tuning and f"{name}_tuned" in TUNED else []
            for name in chosen
        }
        return [each for name in chosen for each in (name, *twins[name])]

    @property
    def ensembles(self) -> list[str]:
        wanted = self.models is None if self.combine is None else self.combine
        return ENSEMBLES if wanted and self.contenders and self.folds != 1 else []

    @property
    def refits(self) -> bool:
        return self.models is None if self.refit is None else self.refit

    @property
    def cross_validation(self) -> int | Literal["auto"] | None:
        """The number of folds. Tuning and combining need some; otherwise there are none unless asked."""
        if self.folds:
            return self.folds if self.folds > 1 else None
        return "auto" if self.models is None or self.tuning or self.ensembles else None

    def members_of(self, ensemble: str) -> list[str]:
        helpers = [
            name
            for name in ("prior", "mean", "linear", "trailing_mean")
            if self.task in MODELS[name].tasks
        ]
        return self.contenders + {"average": [], "blend": helpers, "stack": ["linear"]}[ensemble]

    @property
    def all_models(self) -> list[str]:
        # A generator knows the truth about its own target only.
        oracle = ["oracle"] if isinstance(self.data, Generated) and self.target == "y" else []
        return self.contenders + self.ensembles + of_kind("baseline", self.task) + oracle

    def params_of(self, model: str) -> dict[str, Any]:
        return self.params.get(model, Params()).model_dump(exclude_none=True)

    @model_validator(mode="after")
    def _keys_suit_task(self) -> Self:
        only = {
            "classification": ("positive", "capacity", "weighting"),
            "forecast": ("series", "known", "horizon", "history"),
        }
        for task, keys in only.items():
            for key in keys:
                if self.task != task and key in self.model_fields_set and getattr(self, key):
                    raise ValueError(f"{key!r} applies only to task: {task}")
        if self.task == "forecast" and not (self.time and self.horizon):
            raise ValueError("a forecast needs 'time' and 'horizon'")
        if self.tuning and (self.models is None or self.folds == 1):
            raise ValueError("tuning needs 'models', and more than one fold")
        if self.combine and self.folds == 1:
            raise ValueError("combine needs more than one fold")
        if self.task == "forecast" and self.split.group:
            raise ValueError("split.group does not apply to a forecast")
        if min(self.history.lags or [], default=self.horizon or 0) < (self.horizon or 0):
            raise ValueError("history.lags: a lag shorter than the horizon is not known in time")
        return self

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        exclusive = [role for role in self.roles if role[0] != "split.group"]
        barred = [role for role in exclusive if role[0] not in ("series", "known")]
        for roles in exclusive, barred + [("features", name) for name in self.features or []]:
            seen: dict[str, str] = {}
            for key, name in roles:
                if seen.setdefault(name.casefold(), key) != key:
                    raise ValueError(f"{name!r} is under both {seen[name.casefold()]} and {key}")
        return self

    @model_validator(mode="after")
    def _models_exist(self) -> Self:
        usable = [
            m
            for m, e in MODELS.items()
            if e.kind in ("library", "ours", "baseline") and self.task in e.tasks
        ]
        listed = [name for name in usable if name not in TUNED]
        for key, names in ("models", self.models or []), ("params", self.params):
            for name in names:
                if name not in (listed if key == "models" else usable):
                    raise ValueError(
                        f"{key}: no model {name!r} for task: {self.task}. {suggest(name, listed)}"
                    )
        for name in self.params:
            accepted = MODELS[name].params.split()
            for key in self.params_of(name):
                if key not in accepted:
                    raise ValueError(
                        f"params.{name}: {key!r} does not apply. {suggest('', accepted)}"
                    )
        return self
