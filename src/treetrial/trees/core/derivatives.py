"""Each loss at one row: its value, gradient and hessian with respect to the raw score."""

from collections.abc import Callable
from typing import Any

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, inlined, kernel
from treetrial.trees.runtime.thread_pool import Worker, begin, finish, work_range
from treetrial.trees.runtime.vectors import copy, exp, fill, log, total

BLOCK = 512
MIN_HESSIAN = 1e-16
type Point = tuple[float, float, float]


@inlined
def squared(y: float, raw: float, _: float) -> Point:
    return 0.5 * (raw - y) ** 2, raw - y, 1.0


@inlined
def quantile(y: float, raw: float, level: float) -> Point:
    """The true hessian is 0. With 1 in its place, the tree fits gradients and a line search follows."""
    slope = 1 - level if raw > y else -level
    return slope * (raw - y), slope if raw != y else 0.0, 1.0


@inlined
def absolute(y: float, raw: float, _: float) -> Point:
    loss, g, h = quantile(y, raw, 0.5)
    return 2 * loss, 2 * g, h


@inlined
def huber(y: float, raw: float, delta: float) -> Point:
    clipped = min(max(raw - y, -delta), delta)
    return clipped * (raw - y - 0.5 * clipped), clipped, 1.0


@inlined
def logistic(y: float, raw: float, _: float) -> Point:
    odds = exp(-abs(raw))
    likelier = 1 / (1 + odds)
    p = likelier if raw > 0 else odds * likelier
    loss = log(1 + odds) + max(raw, 0.0) - y * raw
    return loss, p - y, max(odds * likelier * likelier, MIN_HESSIAN)


@inlined
def poisson(y: float, raw: float, _: float) -> Point:
    mean = exp(raw)
    return mean - y + y * (log(max(y, 1e-300)) - raw), mean - y, mean


@inlined
def tweedie(y: float, raw: float, power: float) -> Point:
    """The hessian is its expectation, which never depends on y."""
    first, second = y * exp((1 - power) * raw), exp((2 - power) * raw)
    saturated = exp((2 - power) * log(max(y, 1e-300))) / ((1 - power) * (2 - power))
    return saturated - first / (1 - power) + second / (2 - power), second - first, second


def over_rows(point: Callable[[float, float, float], Point]) -> Callable[..., None]:
    """A kernel that writes every row's weighted (g, h), and each block's weighted loss."""

    def evaluate(
        worker: Worker,
        y: Floats,
        weights: Floats,
        raw: Floats,
        setting: float,
        grad_hess: Floats,
        scratch: Floats,
        sums: Floats,
    ) -> None:
        if not begin(worker):
            return
        for block in range(*work_range(worker, len(sums))):
            rows = slice(block * BLOCK, (block + 1) * BLOCK)
            target, weight, score = y[rows], weights[rows], raw[0, rows]
            out, losses = grad_hess[0, 2 * block * BLOCK :], scratch[worker.rank, 0]
            for i in range(len(target)):
                loss, g, h = point(target[i], score[i], setting)
                w = weight[i]
                losses[i], out[2 * i], out[2 * i + 1] = w * loss, w * g, w * h
            sums[block] = total(losses[: len(target)])
        finish(worker)

    # Numba names cache files and compiled code after this, so each loss needs its own.
    evaluate.__qualname__ = f"{point.__name__}_over_rows"
    return kernel(evaluate)


@kernel
def softmax_over_rows(
    worker: Worker,
    y: Floats,
    weights: Floats,
    raw: Floats,
    factor: float,
    grad_hess: Floats,
    scratch: Floats,
    sums: Floats,
) -> None:
    """For each class, g = p - [y is that class] and h = factor x p (1 - p)."""
    if not begin(worker):
        return
    for block in range(*work_range(worker, len(sums))):
        rows = slice(block * BLOCK, (block + 1) * BLOCK)
        target, weight, space = y[rows], weights[rows], scratch[worker.rank]
        losses, top, mass = space[0, : len(target)], space[1], space[2]
        _exponentiate(raw, rows, top, mass, space[3:])
        for i in range(len(target)):
            losses[i] = weight[i] * (log(mass[i]) + top[i])
        for label in range(len(raw)):
            out = grad_hess[label, 2 * block * BLOCK :]
            score, odds = raw[label, rows], space[3 + label]
            for i in range(len(target)):
                p, truth = odds[i] / mass[i], 1.0 if target[i] == label else 0.0
                out[2 * i] = weight[i] * (p - truth)
                out[2 * i + 1] = weight[i] * max(factor * p * (1 - p), MIN_HESSIAN)
            for i in range(len(target)):
                losses[i] -= weight[i] * score[i] if target[i] == label else 0.0
        sums[block] = total(losses)
    finish(worker)


@helper
def _exponentiate(raw: Floats, rows: Any, top: Floats, mass: Floats, odds: Floats) -> None:
    copy(raw[0, rows], top)
    fill(mass, 0.0)
    for label in range(1, len(raw)):
        score = raw[label, rows]
        for i in range(len(score)):
            top[i] = max(top[i], score[i])
    for label in range(len(raw)):
        score, out = raw[label, rows], odds[label]
        for i in range(len(score)):
            out[i] = exp(score[i] - top[i])
            mass[i] += out[i]


@kernel
def add_leaf_values(worker: Worker, values: Floats, leaves: Ints, raw: Floats) -> None:
    if not begin(worker):
        return
    low, high = work_range(worker, len(raw))
    mine, scores = leaves[low:high], raw[low:high]
    for i in range(len(scores)):
        scores[i] += values[mine[i], 0]
    finish(worker)


@kernel
def sum_by_leaf(grad_hess: Floats, leaves: Ints, sums: Floats) -> None:
    for i in range(len(grad_hess)):
        sums[leaves[i], 0] += grad_hess[i, 0]
        sums[leaves[i], 1] += grad_hess[i, 1]
