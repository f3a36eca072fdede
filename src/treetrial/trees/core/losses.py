"""The boosting losses, each with its initial score, its leaf values and its link function."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, softmax

from treetrial.arrays import Floats, Ints
from treetrial.trees.core import derivatives
from treetrial.trees.core.derivatives import BLOCK, over_rows, sum_by_leaf
from treetrial.trees.runtime.thread_pool import SERIAL, ThreadPool

ROWS_PER_THREAD = 10_000
type Rows = Ints | slice | None


def quantiles_by_leaf(
    values: Floats, weights: Floats, leaves: Ints, size: int, level: float
) -> Floats:
    """Each leaf's weighted quantile. Where it falls between two values, their mean."""
    order = np.argsort(values)
    order = order[np.argsort(leaves[order].astype(np.min_scalar_type(size)), kind="stable")]
    counts, reached = np.bincount(leaves, minlength=size), weights[order].cumsum()
    last = counts.cumsum() - 1
    first = np.minimum(last - counts + 1, len(order) - 1)
    before = reached[first] - weights[order[first]]
    goal, slack = before + level * (reached[last] - before), 1e-12 * reached[-1]
    low, high = (
        np.searchsorted(reached, goal + each).clip(first, last) for each in (-slack, slack)
    )
    return np.where(counts, (values[order[low]] + values[order[high]]) / 2, 0.0)


@dataclass(frozen=True)
class Loss:
    setting: float = 0.0  # the quantile, Huber's delta or the Tweedie power
    outputs: int = 1

    evaluate: ClassVar[Any]
    # True where the hessian is only a stand-in, so that leaves need a search over their rows.
    needs_line_search: ClassVar[bool] = False

    def init_score(self, y: Floats, weights: Floats) -> Floats:
        """The best constant raw score, for each output."""
        if self.needs_line_search:
            return self.line_search(y, weights, np.zeros(len(y), np.uint32), 1)
        return self.link(np.array([np.average(y, weights=weights)]))

    def line_search(self, residuals: Floats, weights: Floats, leaves: Ints, size: int) -> Floats:
        raise NotImplementedError

    def step(self, newton: Floats) -> Floats:
        """A leaf's value, given its Newton step."""
        return newton

    def link(self, mean: Floats) -> Floats:
        return mean

    def predict(self, raw: Floats) -> Floats:
        """From raw scores, a row for each row, to quantities or class probabilities."""
        return raw[:, 0]


class Squared(Loss):
    evaluate = staticmethod(over_rows(derivatives.squared))


class Quantile(Loss):
    evaluate, needs_line_search = staticmethod(over_rows(derivatives.quantile)), True

    def line_search(self, residuals: Floats, weights: Floats, leaves: Ints, size: int) -> Floats:
        return quantiles_by_leaf(residuals, weights, leaves, size, self.setting)


class Absolute(Quantile):
    evaluate = staticmethod(over_rows(derivatives.absolute))


class Huber(Loss):
    evaluate, needs_line_search = staticmethod(over_rows(derivatives.huber)), True

    def line_search(self, residuals: Floats, weights: Floats, leaves: Ints, size: int) -> Floats:
        """Friedman's estimate: the median, plus the mean clipped deviation from it."""
        median = quantiles_by_leaf(residuals, weights, leaves, size, 0.5)
        clipped = weights * np.clip(residuals - median[leaves], -self.setting, self.setting)
        totals = np.bincount(leaves, weights, size)
        return median + np.bincount(leaves, clipped, size) / np.where(totals, totals, 1)


class Poisson(Loss):
    evaluate = staticmethod(over_rows(derivatives.poisson))

    def step(self, newton: Floats) -> Floats:
        # Unpenalised, this is the exact minimum. The floor is for a leaf of zeros, which has none.
        return np.log1p(np.maximum(newton, -0.95))

    def link(self, mean: Floats) -> Floats:
        return np.log(np.maximum(mean, 1e-6))

    def predict(self, raw: Floats) -> Floats:
        return np.exp(raw[:, 0])


class Tweedie(Poisson):
    evaluate = staticmethod(over_rows(derivatives.tweedie))


class Logistic(Loss):
    evaluate = staticmethod(over_rows(derivatives.logistic))

    def step(self, newton: Floats) -> Floats:
        # Where a confident model is wrong, the hessian vanishes and Newton's step has no bound.
        return np.minimum(np.maximum(newton, -100), 100)

    def link(self, mean: Floats) -> Floats:
        mean = mean.clip(1e-12, 1 - 1e-12)
        return np.log(mean / (1 - mean))

    def predict(self, raw: Floats) -> Floats:
        return expit(raw * [-1, 1])


class Softmax(Logistic):
    """`setting` multiplies the hessian, to allow for all the classes moving at once."""

    evaluate = staticmethod(derivatives.softmax_over_rows)

    def init_score(self, y: Floats, weights: Floats) -> Floats:
        shares = np.bincount(y.astype(np.int64), weights, self.outputs) / weights.sum()
        logs = np.log(np.maximum(shares, 1e-12))
        return logs - logs.mean()

    def predict(self, raw: Floats) -> Floats:
        return softmax(raw, axis=1)


REGRESSION_LOSSES: dict[str, type[Loss]] = {
    "squared_error": Squared,
    "absolute_error": Absolute,
    "huber": Huber,
    "quantile": Quantile,
    "poisson": Poisson,
    "tweedie": Tweedie,
}


class Scores:
    """A model's running raw scores on some rows, and the loss's derivatives there."""

    def __init__(
        self, loss: Loss, y: Floats, weights: Floats, start: Floats, pool: ThreadPool = SERIAL
    ) -> None:
        self.loss, self.y, self.weights, self.pool = loss, y, weights, pool
        self.raw = np.repeat(start[:, None], len(y), axis=1)
        self.grad_hess = np.empty((loss.outputs, len(y), 2))
        self._threads = min(pool.size, 1 + len(y) * loss.outputs // ROWS_PER_THREAD)
        self._sums, self._weight = np.empty(-(-len(y) // BLOCK)), weights.sum()
        flat = self.grad_hess.reshape(loss.outputs, -1)
        scratch = np.empty((self._threads, 3 + loss.outputs, BLOCK))
        given = y, weights, self.raw, float(loss.setting), flat, scratch, self._sums
        self._arguments = [given] * self._threads

    def update_gradients(self) -> float:
        """Fill `grad_hess` with each output's weighted (g, h), and return the mean loss."""
        self.pool.run(self.loss.evaluate, self._arguments)
        return float(self._sums.sum() / self._weight)

    def add(self, output: int, values: Floats, leaves: Ints) -> None:
        threads = min(self.pool.size, 1 + len(self.y) // ROWS_PER_THREAD)
        self.pool.run(derivatives.add_leaf_values, [(values, leaves, self.raw[output])] * threads)

    def leaf_sums(self, output: int, leaves: Ints, size: int, rows: Rows) -> Floats:
        """Each leaf's G and H, over these rows or all."""
        rows, sums = slice(len(self.y)) if rows is None else rows, np.zeros((size, 2))
        sum_by_leaf(self.grad_hess[output, rows], leaves[rows], sums)
        return sums

    def leaf_values(
        self, output: int, leaves: Ints, size: int, rows: Rows, reg_lambda: float = 0.0
    ) -> Floats:
        """The line search: what each leaf should add to the scores of these rows."""
        if self.loss.needs_line_search:
            rows = slice(len(self.y)) if rows is None else rows
            residuals = self.y[rows] - self.raw[output, rows]
            return self.loss.line_search(residuals, self.weights[rows], leaves[rows], size)[:, None]
        sums = self.leaf_sums(output, leaves, size, rows)
        g, h = sums[:, :1], sums[:, 1:] + reg_lambda
        return self.loss.step(-g / np.where(h > 0, h, np.inf))

    def finalize_leaves(self, output: int, values: Floats, leaves: Ints, rows: Rows) -> None:
        """Turn Newton steps into leaf values, in place. A loss with no hessian needs a line search."""
        if self.loss.needs_line_search:
            values[:] = self.leaf_values(output, leaves, len(values), rows)
        else:
            values[:] = self.loss.step(values)
