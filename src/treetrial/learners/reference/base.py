"""What every twin takes and gives.

X is an array of floats, in which a category's levels are numbered and NaN is missing. y is an array
of quantities, or of class numbers from 0 to K - 1. Neither is checked.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Mask = NDArray[np.bool_]

TOLERANCE = 1e-10  # Scores this close differ only by rounding, and count as tied.


class Learner:
    def output(self, X: Floats) -> Floats:
        """For each row, the probability of each class, or one column with the predicted quantity."""
        raise NotImplementedError

    def predict_proba(self, X: Floats) -> Floats:
        return self.output(X)

    def predict(self, X: Floats) -> Floats | Ints:
        output = self.output(X)
        return output[:, 0] if output.shape[1] == 1 else output.argmax(axis=1)


def one_hot(y: Floats) -> Floats:
    """A column of 0 and 1 for each class, so that sums are class counts and means are shares."""
    return np.eye(max(2, int(y.max()) + 1))[y.astype(int)]


def first_best(scores: Sequence[float] | Floats) -> int:
    """Argmax, except that rounding does not get to break a tie."""
    top = np.max(scores)
    return int(np.argmax(np.asarray(scores) >= top - TOLERANCE * (1 + abs(top))))
