"""Newton's step, and its penalties

The gradient says which way to move; the hessian says how far. A plain gradient step adds each
leaf's mean residual. Friedman's GBDT finds splits from gradients but sizes its leaves by Newton's
rule, and NewtonGBDT uses both throughout. Its penalties shrink a leaf (lambda), zero a weak one
(alpha) or refuse a split (gamma).
"""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw, Sample
from treetrial.learners.cart import CARTRegressor
from treetrial.learners.gbdt import GBDTClassifier
from treetrial.learners.newton_gbdt import NewtonGBDTClassifier

STEPS = "Convergence, at a rate of 0.3"
LOSS = "Penalties on deep trees"
LEAVES = "What they do to the trees"
PANELS = {
    STEPS: ("rounds", "training log loss"),
    LOSS: ("penalty", "test log loss"),
    LEAVES: ("penalty", "leaves in a tree"),
}
ROUNDS = 1, 3, 10, 30, 100


def gradient_steps(train: Sample) -> list[float]:
    raw, losses = np.full(len(train.y), logit(train.y.mean())), []
    for _ in range(ROUNDS[-1]):
        tree = CARTRegressor(max_depth=3, n_jobs=1).fit(train.X, train.y - expit(raw))
        raw += 0.3 * tree.predict(train.X)
        losses.append(float(np.mean(np.logaddexp(0, raw) - train.y * raw)))
    return losses


def measure(draw: Draw) -> Points:
    train = draw.classes(1500)
    test = draw.classes()
    shape = draw.settings(learning_rate=0.3, max_depth=3)
    newton = NewtonGBDTClassifier(reg_lambda=0, min_child_weight=1e-3, **shape)
    curves: dict[str, Any] = {
        "gradient steps": gradient_steps(train),
        "Newton leaves": GBDTClassifier(**shape).fit(*train).history_["train"],
        "Newton throughout": newton.fit(*train).history_["train"],
    }
    for name, curve in curves.items():
        yield from ((STEPS, name, each, curve[each - 1]) for each in ROUNDS)
    for name, parameter in ("lambda", "reg_lambda"), ("alpha", "reg_alpha"), ("gamma", "gamma"):
        for size in 0, 0.3, 1, 3, 10, 30:
            model = NewtonGBDTClassifier(n_estimators=50, reg_lambda=0, **shape)
            model.set_params(max_depth=6, **{parameter: size}).fit(*train)
            yield LOSS, name, size, test.loss(model)
            yield LEAVES, name, size, np.mean([model.trees_[at].is_leaf.sum() for at in range(50)])


def claims(found: Found) -> Claims:
    claim = "Newton's steps converge faster"
    margin = found(STEPS, "gradient steps", 30) - found(STEPS, "Newton throughout", 30)
    yield claim, "training loss at 30 rounds, gradient less Newton", margin
    margin = found(STEPS, "Newton leaves", 30) - found(STEPS, "Newton throughout", 30)
    yield "Hessians in the splits add to that", "the same, Newton leaves less throughout", margin
    for name in "lambda", "alpha", "gamma":
        margin = found(LOSS, name, 0) - found(LOSS, name, 3)
        yield f"{name.capitalize()} curbs overfitting", "test loss, 0 less 3", margin
    margin = found(LEAVES, "gamma", 0) - found(LEAVES, "gamma", 3)
    yield "Gamma makes trees smaller", "leaves, 0 less 3", margin
