"""What a leaf should predict and what a split gains, from sums of gradients G and hessians H.

With squared error and no penalty, G is minus the sum of the targets and H counts the rows. A leaf
then predicts the mean, and twice the gain is the fall in the sum of squared errors.
"""

import numpy as np

from treetrial.compiling import inlined

# Gains this close, relative to their size, differ only by rounding and count as tied.
TIE = 1e-11


@inlined
def threshold_l1(g: float, alpha: float) -> float:
    """The size of G that is left after the L1 penalty."""
    return max(abs(g) - alpha, 0.0)


@inlined
def leaf_weight(g: float, h: float, lam: float, alpha: float) -> float:
    """-G / (H + lambda)"""
    return -np.copysign(threshold_l1(g, alpha), g) / (h + lam) if h + lam > 0 else 0.0


@inlined
def leaf_score(g: float, h: float, lam: float, alpha: float) -> float:
    """G² / 2(H + lambda): how far the best leaf weight lowers the loss."""
    return 0.5 * threshold_l1(g, alpha) ** 2 / (h + lam)


@inlined
def children_score(gl: float, hl: float, gr: float, hr: float, lam: float, alpha: float) -> float:
    """The two children's leaf scores, added over one denominator: division is the slow step."""
    left, right = hl + lam, hr + lam
    squares = threshold_l1(gl, alpha) ** 2 * right + threshold_l1(gr, alpha) ** 2 * left
    return 0.5 * squares / (left * right)


@inlined
def split_gain(gl: float, hl: float, g: float, h: float, lam: float, alpha: float) -> float:
    """The gain from sending (GL, HL) of a node's (G, H) to the left, before gamma is charged."""
    return children_score(gl, hl, g - gl, h - hl, lam, alpha) - leaf_score(g, h, lam, alpha)
