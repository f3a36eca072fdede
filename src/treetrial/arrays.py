"""Names for the kinds of array that pass between modules."""

from typing import Any

from numpy.typing import NDArray

type Floats = NDArray[Any]
type Ints = NDArray[Any]
type Flags = NDArray[Any]
type Records = NDArray[Any]
