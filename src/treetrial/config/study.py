"""A study's settings. Each stage takes the class that holds only what it may depend on."""

import codecs
import re
import zoneinfo
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from treetrial.config.consistency import require_consistent
from treetrial.config.sections import (
    Amount,
    AsList,
    Backtest,
    Capacity,
    Contamination,
    Costs,
    Count,
    Direction,
    Family,
    Generated,
    History,
    Join,
    Levels,
    Names,
    Orders,
    Params,
    Retrain,
    Section,
    Seed,
    Share,
    Split,
    Stockouts,
    Switch,
    Tuning,
    Weekday,
)
from treetrial.errors import suggest

TaskName = Literal["classification", "regression", "forecast"]
TASKS: tuple[str, ...] = get_args(TaskName)
CHRONOS = "amazon/chronos-2"
OVERRIDE = "override"  # the column of a planner's own forecasts
# In order of preference, for a study that does not say which one `predict` follows.
RuleName = Literal["cost_capacity", "cost", "capacity", "recall", "precision", "fixed"]
# One value for every column, or a value for each of some columns.
type ByColumn[T] = Annotated[
    Annotated[T | None, Tag("all")] | Annotated[dict[str, T], Tag("each")],
    Discriminator(lambda given: "each" if isinstance(given, dict) else "all"),
]


class FileSettings(Section):
    """Settles how a file writes its text, numbers and dates."""

    encoding: str = "utf-8"
    decimal: ByColumn[Literal[".", ","]] = None
    dates: ByColumn[Literal["day_first", "month_first", "year_first", "serial", "numbers"]] = None
    first_year: ByColumn[Annotated[int, Field(ge=1800, le=2100)]] = None
    case: ByColumn[Literal["keep", "ignore"]] = None
    timezone: str | None = None
    missing: Names = []

    def for_column(self, key: str, column: str) -> Any:
        given = getattr(self, key)
        if not isinstance(given, dict):
            return given
        return {name.casefold(): value for name, value in given.items()}.get(column.casefold())

    @property
    def spelt_columns(self) -> list[tuple[str, str]]:
        """(key, column) for each column that has a setting of its own."""
        given = {key: getattr(self, key) for key in FileSettings.model_fields}
        return [
            (key, name) for key, each in given.items() if isinstance(each, dict) for name in each
        ]

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name and name not in (zones := zoneinfo.available_timezones()):
            raise ValueError(f"{name!r} is not a time zone. {suggest(name, sorted(zones))}")
        return name

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding that Python knows") from None


class TableSettings(FileSettings):
    task: TaskName
    target: str
    id: str | None = None
    time: str | None = None
    current: str | None = None
    unknown: Names = []
    series: Names = []
    known: Names = []
    weight: str | None = None
    join: Annotated[list[Join], Field(max_length=20)] = []
    entities: Annotated[Names, Field(max_length=8)] | None = None
    text: Annotated[Names, Field(max_length=8)] | None = None
    monotone: dict[str, Direction] = {}
    features: Names | None = None
    ignore: Names = []
    categories: Names = []
    keep: Names = []
    segments: Names = []
    split: Split = Field(default_factory=Split)
    period: str | None = None
    week_start: Weekday = "monday"
    absent: Literal["zero", "unknown"] | None = None
    returns: Literal["keep", "ignore"] = "keep"
    stockouts: Stockouts | None = None
    wide: bool = False
    totals: Annotated[Names, Field(max_length=8)] | None = None
    orders: Orders | None = None

    @model_validator(mode="before")
    @classmethod
    def _wide_names(cls, given: Any) -> Any:
        """A wide sheet has no column for either, so the study need not name them."""
        wide = isinstance(given, dict) and str(given.get("wide")).lower() in ("true", "yes")
        return {"target": "value", "time": "period"} | given if wide else given

    @field_validator("stockouts", mode="before")
    @classmethod
    def _column_alone(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given

    @field_validator("join", mode="before")
    @classmethod
    def _one_join(cls, given: Any) -> Any:
        return [given] if isinstance(given, dict) else given

    @field_validator("week_start", mode="before")
    @classmethod
    def _any_case(cls, given: Any) -> Any:
        return given.lower() if isinstance(given, str) else given

    @field_validator("period")
    @classmethod
    def _known_period(cls, name: str | None) -> str | None:
        if name and not re.fullmatch(
            r"hour|day|week|month|quarter|year|(?:[1-6]|1[025]|[23]0)min", name
        ):
            raise ValueError(
                "should be hour, day, week, month, quarter, year, or minutes that divide an hour, "
                f"such as 15min; not {name!r}"
            )
        return name

    @property
    def has_classes(self) -> bool:
        return self.task == "classification"

    @property
    def needs_time(self) -> bool:
        """Whether `time` names the rows' periods, and does not merely put them in order."""
        return self.task == "forecast"

    @property
    def takes_overrides(self) -> bool:
        return self.needs_time and OVERRIDE not in (name.casefold() for _, name in self.roles)

    @property
    def planning_columns(self) -> list[str]:
        """Those of orders and overrides. They are read where a file has them, and are no features."""
        names = self.orders.columns.values() if self.orders else ()
        return [*dict.fromkeys(names), *[OVERRIDE] * self.takes_overrides]

    @property
    def roles(self) -> list[tuple[str, str]]:
        """(key, column) for the columns that have a job other than being a plain feature."""
        single = {
            "target": self.target,
            "id": self.id,
            "time": self.time,
            "current": self.current,
            "weight": self.weight,
            "stockouts": self.stockouts and self.stockouts.column,
            "stockouts.demand": self.stockouts and self.stockouts.demand,
            "split": self.split.column,
            "split.group": self.split.group,
        }
        lists = {"series": self.series, "known": self.known, "ignore": self.ignore}
        return [(key, name) for key, name in single.items() if name] + [
            (key, name) for key, names in lists.items() for name in names
        ]


class FeatureSettings(TableSettings):
    positive: str | None = None
    metric: str | None = None
    derive: Annotated[list[Family], AsList] = ["dates"]
    seed: Seed = 42
    label_delay: Amount = 0
    as_of: str | None = None
    horizon: Count | None = None
    gap: Annotated[int, Field(ge=0, lt=2**31)] = 0
    holidays: str | None = None
    backtest: Annotated[Backtest | None, Switch] = None
    history: History = Field(default_factory=History)
    chronos: str | None = None  # a model's name on the hub, or a folder

    @field_validator("chronos", mode="before")
    @classmethod
    def _usual_model(cls, given: Any) -> Any:
        words = dict.fromkeys(["true", "yes"], CHRONOS) | dict.fromkeys(["false", "no"])
        return words.get(str(given).lower(), given)

    @property
    def forecasts_as_features(self) -> list[str]:
        """The columns that hold a forecast of the user's own for the models to learn from."""
        return (
            [self.current] if self.current and "current" in (self.history.forecasts or ()) else []
        )


class TrainingSettings(Section):
    seed: Seed = 42
    weighting: bool = False
    resampling: bool = False
    backtest: Annotated[Backtest | None, Switch] = None
    contamination: Contamination | None = None


class DecisionSettings(Section):
    capacity: Capacity | None = None
    costs: Costs | None = None
    recall: Share | None = None
    precision: Share | None = None
    rule: RuleName | None = None
    calibration: Literal["sigmoid", "isotonic", "none"] = "sigmoid"

    @field_validator("capacity", mode="before")
    @classmethod
    def _share_or_count(cls, given: Any) -> Any:
        if given is None or isinstance(given, dict | list | Capacity):
            return given
        return {"count" if str(given).isdigit() and int(given) > 1 else "share": given}

    @property
    def rules(self) -> list[str]:
        """The rules that the study has settings for."""
        given = self.costs and self.capacity, self.costs, self.capacity, self.recall, self.precision
        return [name for name, each in zip(get_args(RuleName), given, strict=False) if each]

    @property
    def main_rule(self) -> str | None:
        return self.rule or next(iter(self.rules), None)

    @property
    def loss_column(self) -> str | None:
        return self.costs.loss if self.costs and isinstance(self.costs.loss, str) else None


class PlanningSettings(Section):
    quantiles: Levels = [0.1, 0.5, 0.9]
    orders: Orders | None = None

    @field_validator("quantiles")
    @classmethod
    def _in_order(cls, levels: list[float]) -> list[float]:
        return sorted(set(levels))


class FittingSettings(TrainingSettings, FeatureSettings):
    pass


class EvaluationSettings(PlanningSettings, DecisionSettings, FeatureSettings):
    pass


class StudySettings(TrainingSettings, EvaluationSettings):
    """`Study`, in experiments/registry.py, adds the models and the experiments that there are."""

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
        values = self.model_dump(mode="json", include=set(settings.model_fields))
        if "derive" in values:
            values["derive"] = self.derives
        if self.orders and "backtest" in values:
            # Orders are replayed from a forecast at every review.
            every = {"every": self.orders.every}
            values["backtest"] = (values["backtest"] or Backtest().model_dump()) | every
        if self.orders and "orders" in values and not issubclass(settings, PlanningSettings):
            values["orders"] = self.orders.without_numbers()
        return values

    @property
    def is_generated(self) -> bool:
        return isinstance(self.data, Generated)

    @property
    def derives(self) -> list[str]:
        """The portfolio tries every family of features, unless the study lists some."""
        everything = self.models is None and "derive" not in self.model_fields_set
        return list(get_args(Family) if everything and not self.needs_time else self.derive)

    @property
    def ablation(self) -> bool:
        return self.explain and not self.needs_time

    @property
    def refits(self) -> bool:
        return self.models is None if self.refit is None else self.refit

    def params_of(self, model: str) -> dict[str, Any]:
        return self.params.get(model, Params()).model_dump(exclude_none=True)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_consistent(self)
        return self
