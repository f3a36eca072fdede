"""Columns that only tell rows apart. A model could learn nothing from them but the rows' order."""

import re

import pandas as pd

ID_NAME = re.compile(r"(?:^|[\W_])(?:id|key|no|nr|num|number|index|code|uuid|row)$", re.IGNORECASE)
FEWEST_ROWS = 20


def named_like_an_id(name: object) -> bool:
    return bool(ID_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(name))))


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
