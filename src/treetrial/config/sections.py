"""The nested parts of a study, such as `split` and `costs`."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    TypeAdapter,
    model_validator,
)

from treetrial.errors import suggest


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _as_number(value: Any) -> Any:
    try:
        number = float(value)
    except TypeError, ValueError:
        return value
    if not 0 <= number < float("inf"):
        raise ValueError(f"should be a column, or a number that is not negative, not {value!r}")
    return number


def _names_a_column(value: object) -> str:
    try:
        float(value if isinstance(value, str) else 0)
    except ValueError:
        return "each"
    return "all"


def _as_switch(value: object) -> object:
    """`true` stands for a section with its defaults."""
    if isinstance(value, str | bool):
        return {} if TypeAdapter(bool).validate_python(value) else None
    return value


def _as_direction(value: object) -> object:
    return {"1": 1, "+1": 1, "0": 0, "-1": -1}.get(str(value), value)


MOST_GENERATED = 100_000_000
AsList = BeforeValidator(_as_list)
Switch = BeforeValidator(_as_switch)
Names = Annotated[list[str], AsList]
Count = Annotated[int, Field(ge=1, lt=2**31)]
Counts = Annotated[list[Count], AsList]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Share = Annotated[float, Field(gt=0, le=1)]
Shares = Annotated[list[Share], AsList, Field(min_length=1)]
Amount = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Level = Annotated[float, Field(gt=0, lt=1)]
Levels = Annotated[list[Level], AsList, Field(min_length=1, max_length=99)]
CalendarPart = Literal["time_of_day", "weekday", "day", "month", "day_of_year"]
Statistical = Literal["croston", "moving_average", "seasonal_naive", "ets", "theta", "current"]
NumberOrColumn = Annotated[float | str, BeforeValidator(_as_number)]
# One number for every series, or the column that gives each its own.
type OrColumn[T] = Annotated[
    Annotated[T, Tag("all")] | Annotated[str, Tag("each")], Discriminator(_names_a_column)
]
Direction = Annotated[Literal[1, 0, -1], BeforeValidator(_as_direction)]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
Family = Literal["dates", "categories", "ratios"]
Loss = Literal["squared_error", "absolute_error", "huber", "poisson", "tweedie"]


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
    rows: Annotated[int, Field(ge=1000, le=MOST_GENERATED)] | None = None
    items: Count | None = None
    days: Annotated[int, Field(ge=30)] | None = None
    stockouts: Annotated[float, Field(ge=0, lt=1)] | None = None
    intermittent: Annotated[float, Field(ge=0, lt=1)] | None = None
    trend: Annotated[float, Field(ge=-1, le=1)] | None = None

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude={"generator"}, exclude_none=True)

    @model_validator(mode="after")
    def _options_suit_generator(self) -> Self:
        for key in self.options.keys() - {"seed"}:
            if (key == "rows") != (self.generator == "fraud"):
                raise ValueError(f"{key!r} does not apply to the {self.generator} generator")
        if 2 * (self.items or 20) * (self.days or 120) > MOST_GENERATED:
            raise ValueError(f"a generator makes at most {MOST_GENERATED:,} rows")
        return self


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
    spreads: Counts | None = None
    zeros: Counts | None = None
    calendar: Annotated[list[CalendarPart], AsList] | None = None
    forecasts: Annotated[list[Statistical], AsList] | None = None
    scale: Literal["residual", "ratio", "difference", "none"] | None = None
    pooled: bool = False

    @property
    def automatic(self) -> bool:
        """A study that lists its own lags or means gets no features beyond the step's few."""
        return self.lags is None and self.means is None

    @property
    def scaling(self) -> str:
        return self.scale or ("residual" if self.automatic else "none")


class Backtest(Section):
    rounds: Annotated[int, Field(ge=2, le=100)] | None = None
    origins: Count | None = None
    every: Count | None = None
    window: Count | None = None


class Stockouts(Section):
    column: str
    full: Positive | None = None
    method: Literal["keep", "exclude", "estimate"] = "estimate"
    demand: str | None = None


class Orders(Section):
    service: OrColumn[Level] | None = None
    shortage: OrColumn[Positive] | None = None
    overstock: OrColumn[Positive] | None = None
    lead_time: OrColumn[Annotated[int, Field(ge=0, lt=2**31)]] = 0
    review: OrColumn[Count] = 1
    pack: OrColumn[Amount] | None = None
    minimum: OrColumn[Amount] | None = None
    on_hand: OrColumn[Amount] | None = None
    on_order: OrColumn[Amount] | None = None

    @property
    def columns(self) -> dict[str, str]:
        """The settings that each series has its own value of, and the columns that hold them."""
        return {key: each for key, each in self if isinstance(each, str)}

    @property
    def every(self) -> int:
        """The periods between the origins at which an order may be placed."""
        return 1 if isinstance(self.review, str) else self.review

    @property
    def least_cover(self) -> int:
        """An order must last for its lead time, and until the next review."""
        return self.every + (0 if isinstance(self.lead_time, str) else self.lead_time)

    @property
    def level(self) -> float | None:
        """The service level, if all series share it; from costs, the newsvendor's critical ratio."""
        if self.service:
            return None if isinstance(self.service, str) else self.service
        short, over = self.shortage, self.overstock
        return (
            short / (short + over) if isinstance(short, float) and isinstance(over, float) else None
        )

    def without_numbers(self) -> dict[str, Any] | None:
        """All that reading and training depend on, so that a new cost retrains nothing."""
        return {"shortage": 1, "overstock": 1} | self.columns if self.columns else None

    @model_validator(mode="after")
    def _has_a_level(self) -> Self:
        if bool(self.shortage) != bool(self.overstock) or not (self.service or self.shortage):
            raise ValueError("give 'service', or both 'shortage' and 'overstock'")
        return self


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
    max_cat_threshold: Annotated[int, Field(ge=2, lt=2**31)] | None = None
    boosting: Literal["ordered", "plain"] | None = None
    loss: Loss | None = None
    transform: Literal["log", "none"] | None = None


class Join(Section):
    data: str
    by: Annotated[Names, Field(min_length=1)]


class Tuning(Section):
    trials: Count = 30


class Retrain(Section):
    """`predict` calls for retraining when a new file is past any of these."""

    drift: Amount = 0.25
    missing: Share = 0.2
    error: Amount = 0.1


class Capacity(Section):
    share: Share | None = None
    count: Count | None = None
    per_day: Count | None = None
    day: Positive | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(each is not None for each in (self.share, self.count, self.per_day)) != 1:
            raise ValueError("give one of share, count and per_day")
        return self


class Costs(Section):
    review: Amount
    loss: NumberOrColumn
    recovered: Share = 1.0
