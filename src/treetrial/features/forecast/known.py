"""What a forecast needs to know about each column that is known in advance.

It is fitted on the rows before the first backtest, so no later row changes an earlier forecast.
"""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from treetrial.arrays import Floats

FEW_VALUES, RARE = 6, 0.01
MOST_TERMS = 8


class KnownColumn(BaseModel):
    common: list[float | str]  # the values whose earlier periods are compared, like for like
    # For the estimate of demand: a level, or none for a number itself, with its mean and spread.
    terms: list[tuple[str | None, float, float]]

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
        counts = _plain(column).value_counts()[:FEW_VALUES]
        if column.dtype == "category":
            levels = list(column.cat.remove_unused_categories().cat.categories)
            named = levels[1:] if len(levels) <= MOST_TERMS else []
        else:
            named = [None] * (column.dtype == float)
        terms = [(level, *_term(column, level).agg(["mean", "std"]).fillna(0)) for level in named]
        return cls(common=counts.index[counts > RARE * len(column)].tolist(), terms=terms)

    def matches(self, column: pd.Series) -> list[pd.Series]:
        return [_plain(column) == value for value in self.common]

    def standardised(self, column: pd.Series) -> list[Floats]:
        return [
            ((_term(column, level) - mean) / (spread or np.nan)).fillna(0).to_numpy()
            for level, mean, spread in self.terms
        ]


def _plain(column: pd.Series) -> pd.Series:
    return column.astype("str") if column.dtype.kind == "M" else column


def _term(column: pd.Series, level: str | None) -> pd.Series:
    return column if level is None else (column == level).astype(float)
