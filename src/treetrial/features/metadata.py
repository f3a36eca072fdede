"""What is known of each row besides its features and its target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints, filled, ratio

SEGMENT = "("  # starts the name of each column of segments
FEW_ERRORS = 100
FEW_CYCLES = 2  # With fewer, a season cannot be told from noise.


class Scales(NamedTuple):
    """Each row's series, and the mean size and square of the seasonal naive errors by its origin."""

    series: Ints
    error: Floats
    square: Floats

    def take(self, at: Ints | slice) -> Scales:
        return Scales._make(each[at] for each in self)


def uplift(forecast: Floats, size: Floats) -> Floats:
    """Errors grow as the root of the demand, so this is their size beside the series' usual."""
    return np.sqrt(filled(ratio(np.abs(forecast), size), 1).clip(0.25, 9))


@dataclass(frozen=True, kw_only=True)
class Metadata:
    time: pd.Series | None = None
    group: pd.Series | None = None  # Rows of one group stay on one side of every split.
    label_time: pd.Series | None = None  # when the label becomes final
    duplicates: pd.Series | None = None  # a number shared by rows with the same features
    weight: pd.Series | None = None
    floor: pd.Series | None = None  # the least that may be predicted
    ceiling: pd.Series | None = None  # and the most
    scale: pd.Series | None = None  # If given, models learn the target in these units.
    baselines: pd.DataFrame = field(default_factory=pd.DataFrame)  # predictions, by model
    segments: pd.DataFrame = field(default_factory=pd.DataFrame)  # groups to break errors down by

    @property
    def horizon(self) -> int:
        """The number of periods over which errors overlap."""
        return 1

    @property
    def scales(self) -> Scales | None:
        return None

    @property
    def timeline(self) -> pd.Series | None:
        """The times, if the targets at one time add up to something."""
        return None

    @property
    def can_decide(self) -> bool:
        """Whether these rows say enough to overrule a favoured model."""
        return True

    def _given(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if each is not None}

    def _each(self, change: Callable[[str, Any], Any]) -> Self:
        given = self._given().items()
        return type(self)(**{n: change(n, each) if each.size else each for n, each in given})

    def take(self, at: Ints | slice) -> Self:
        return self._each(lambda _, each: each.iloc[at])

    def followed_by(self, others: Sequence[Self]) -> Self:
        return self._each(lambda name, each: pd.concat([each, *(vars(o)[name] for o in others)]))

    def to_frame(self) -> pd.DataFrame:
        columns = self._given()
        for frame in columns.pop("baselines"), columns.pop("segments"):
            columns.update(frame.items())
        return pd.DataFrame(columns, copy=False)

    @staticmethod
    def from_frame(frame: pd.DataFrame) -> Metadata:
        kind = PanelMetadata if "origin" in frame else Metadata
        columns = {each.name: frame[each.name] for each in fields(kind) if each.name in frame}
        segments = [name for name in frame if name.startswith(SEGMENT)]
        baselines = frame.drop(columns=[*columns, *segments])
        return kind(**columns, baselines=baselines, segments=frame[segments])


@dataclass(frozen=True, kw_only=True)
class PanelMetadata(Metadata):
    """A row is one series in one period, forecast from an origin. All else is as of that origin."""

    time: pd.Series
    series: pd.Series
    period: pd.Series
    origin: pd.Series
    age: pd.Series  # the periods of history
    shift: pd.Series  # Models learn (target - shift) / scale.
    scale: pd.Series
    size: pd.Series  # the series' recent magnitude
    ceiling: pd.Series  # zero while it is closed, or once it is discontinued
    spread: pd.Series  # the size of error to expect at that magnitude
    zeros: pd.Series  # the share of recent periods with no demand
    cycles: pd.Series  # how many times the history holds the longest season
    naive_error: pd.Series
    naive_square: pd.Series
    sampled: pd.Series | None = None  # whether it is judged at every origin, if some series are not
    silence: pd.Series | None = None  # the periods since its last row
    stockouts: pd.Series | None = None  # the share of recent periods that ran out

    @property
    def lead(self) -> pd.Series:
        return self.period - self.origin

    @property
    def horizon(self) -> int:
        return self.lead.max()

    @property
    def scales(self) -> Scales:
        errors = self.naive_error.to_numpy(), self.naive_square.to_numpy()
        return Scales(pd.factorize(self.series)[0], *errors)

    @property
    def can_decide(self) -> bool:
        return len(self.cycles) >= FEW_ERRORS and self.cycles.median() >= FEW_CYCLES

    @property
    def timeline(self) -> pd.Series:
        return self.time
