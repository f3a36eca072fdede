"""Names for the kinds of array that pass between modules, and two ways past missing values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[Any]
type Ints = NDArray[Any]
type Flags = NDArray[Any]
type Records = NDArray[Any]


def ratio(part: Any, whole: Any) -> Any:
    """NaN where the whole is zero."""
    return part / np.where(whole == 0, np.nan, whole)


def filled(values: Floats, fallback: Floats | float) -> Floats:
    return np.where(np.isnan(values), fallback, values)
