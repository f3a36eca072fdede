"""Which windows and amounts to summarise. They are chosen on the training rows, and saved."""

import re
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from treetrial.arrays import Floats
from treetrial.config.study import FeatureSettings
from treetrial.data.identifiers import looks_like_codes, named_like_an_entity

MINUTE = 60e6  # Dates count in microseconds, which a float holds exactly.
HOUR, DAY = 60 * MINUTE, 1440 * MINUTE
CALENDAR_SPANS = {
    "minute": MINUTE,
    "10 minutes": 10 * MINUTE,
    "hour": HOUR,
    "day": DAY,
    "7 days": 7 * DAY,
    "30 days": 30 * DAY,
    "90 days": 90 * DAY,
    "365 days": 365 * DAY,
}
NUMBER_SPANS = {f"{5.0**power:.12g}": 5.0**power for power in range(-4, 22)}
MOST_AMOUNTS, FEWEST_VALUES = 3, 20
AMOUNT_NAME = re.compile("amount|amt|price|value|total|cost|sum", re.IGNORECASE)
MOST_FOUND, FEWEST_NAMED, FEWEST_UNNAMED, FEWEST_REPEATS = 4, 5, 20, 1.1


def as_numbers(times: pd.Series) -> Floats:
    if times.dtype.kind != "M":
        return times.to_numpy(float)
    return np.where(times.isna(), np.nan, times.dt.as_unit("us").array.asi8)


def find_entities(rows: pd.DataFrame) -> list[str]:
    """Labels or codes that take many values, and recur. One that is named like an entity comes first."""
    named = {name for name in rows if named_like_an_entity(name)}
    coded = [n for n in rows if rows[n].dtype == "category" or looks_like_codes(rows[n])]
    sizes, found = rows[coded].nunique(), list[str]()

    def is_alias(name: str, other: str) -> bool:
        """A card's holder and address say little more than its number."""
        fewer, more = sorted(sizes[[name, other]])
        return (
            more <= 2 * fewer and len(rows[[name, other]].dropna().drop_duplicates()) <= 1.02 * more
        )

    for name in sorted(coded, key=lambda name: (name not in named, -sizes[name])):
        many = sizes[name] >= (FEWEST_NAMED if name in named else FEWEST_UNNAMED)
        recurs = rows[name].count() >= FEWEST_REPEATS * sizes[name]
        if (
            len(found) < MOST_FOUND
            and many
            and recurs
            and not any(is_alias(name, e) for e in found)
        ):
            found.append(name)
    return found


class EventPlan(BaseModel):
    windows: dict[str, dict[str, float]]  # each entity's, by name, shortest first
    amounts: list[str]
    positive: str | None  # the class whose rate is followed
    has_rates: bool  # Only a study that says when a label is final gets features of the labels.
    longest_pause: float  # between any two rows

    @classmethod
    def fit(
        cls,
        rows: pd.DataFrame,
        entities: list[str],
        columns: list[str],
        positive: str | None,
        study: FeatureSettings,
    ) -> Self:
        """The amounts are those of `columns` that are named like one, or take the most values."""
        sizes = rows[columns].select_dtypes(float).nunique()
        numbers = [
            n
            for n in sizes.index[sizes >= FEWEST_VALUES]
            if n not in entities and not named_like_an_entity(n)
        ]
        amounts = sorted(numbers, key=lambda n: (not AMOUNT_NAME.search(n), -sizes[n]))[
            :MOST_AMOUNTS
        ]
        windows = {name: _windows(rows[name], rows[study.time]) for name in entities}
        pause = np.diff(np.unique(as_numbers(rows[study.time]))).max(initial=0)
        rates = bool(study.label_delay and (positive or rows[study.target].dtype != "category"))
        return cls(
            windows=windows,
            amounts=amounts,
            positive=positive,
            has_rates=rates,
            longest_pause=pause,
        )

    def columns(self, study: FeatureSettings) -> list[str]:
        """Those that an event must have."""
        return [str(study.time), *self.windows, *self.amounts]


def _windows(entity: pd.Series, times: pd.Series) -> dict[str, float]:
    """The shortest span that covers an entity's usual gap, one shorter for bursts, and two longer."""
    spans = list((CALENDAR_SPANS if times.dtype.kind == "M" else NUMBER_SPANS).items())
    moments = pd.Series(as_numbers(times), times.index).sort_values()
    gaps = moments.groupby(entity).diff()
    lengths = [length for _, length in spans]
    # A window longer than the training rows would never be full there, and would go on growing in use.
    longest = max(np.searchsorted(lengths, moments.max() - moments.min(), "right") - 1, 0)
    usual = min(np.searchsorted(lengths, gaps[gaps > 0].median()), longest)
    return dict(spans[max(usual - 1, 0) : min(usual + 2, longest) + 1])
