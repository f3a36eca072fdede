"""Columns that name things and measure nothing: a row's id, or the code of a card or a shop."""

import re

import numpy as np
import pandas as pd

ID_NAME = re.compile(r"(?:^|[\W_])(?:id|key|no|nr|num|number|index|code|uuid|row)$", re.IGNORECASE)
ENTITY_NAME = re.compile(
    r"(?:^|[\W_])(?:account|acct|agent|buyer|card|client|cust|customer|device|driver|ip|item|member"
    r"|merchant|patient|payee|payer|product|recipient|seller|sender|shop|sku|store|supplier|terminal"
    r"|user|vendor|zip)(?:id|no)?\d*$",
    re.IGNORECASE,
)
FEWEST_ROWS = 20
FEWEST_UNNAMED, UNEVEN, SMOOTH = 100, 0.25, 0.5


def _words(name: object) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(name))


def named_like_an_id(name: object) -> bool:
    return bool(ID_NAME.search(_words(name)))


def named_like_an_entity(name: object) -> bool:
    return named_like_an_id(name) or bool(ENTITY_NAME.search(_words(name)))


def looks_like_codes(column: pd.Series) -> bool:
    """Whole numbers whose name says so; or many that fill their range evenly, with unrelated counts.

    A quantity thins out towards an end, and neighbouring values of it are about equally common.
    """
    if column.dtype != float or (column[:1000] % 1 > 0).any() or (column % 1 > 0).any():
        return False
    if named_like_an_entity(column.name):
        return True
    values, counts = np.unique(column.dropna(), return_counts=True)
    if len(values) < FEWEST_UNNAMED:
        return False
    places = (values - values[0]) / (values[-1] - values[0])
    even = np.abs(places - np.linspace(0, 1, len(values))).max() < UNEVEN
    ranks = pd.Series(counts).rank()
    return bool(even and (counts.min() == counts.max() or ranks.autocorr() < SMOOTH))


def is_identifier(column: pd.Series) -> bool:
    values = column.dropna()
    if len(values) < FEWEST_ROWS or values.dtype.kind == "M":
        return False
    if values.dtype == "category":
        return values.nunique() >= 0.95 * len(values)
    if (values % 1 != 0).any() or values.nunique() < 0.99 * len(values):
        return False
    counts_rows = values.max() - values.min() < 2 * len(values)
    return bool(counts_rows or named_like_an_id(column.name))
