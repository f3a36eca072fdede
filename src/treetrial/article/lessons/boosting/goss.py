"""Sampling by gradient

Rows that the model already fits have small gradients and say little. GOSS keeps the 20% with the
largest, draws 10% more from the rest, and weights those up. It is set here against a uniform 30% of
10,000 rows. A wrong label has a large gradient for ever, so GOSS keeps every one.
"""

from typing import Any

from lightgbm import LGBMClassifier

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw
from treetrial.learners.hist_gbdt import HistGBDTClassifier

SEEDS = 12
PANELS = dict.fromkeys(["HistGBDT", "LightGBM"], ("share of labels flipped", "test log loss"))


def measure(draw: Draw) -> Points:
    train, test = draw.classes(10_000), draw.classes()
    ours = draw.settings(max_leaves=15, reg_lambda=1)
    theirs = draw.settings(num_leaves=15, reg_lambda=1, verbose=-1)
    theirs |= {"deterministic": True, "force_col_wise": True}
    models: dict[tuple[str, str], Any] = {
        ("HistGBDT", "all rows"): HistGBDTClassifier(**ours),
        ("HistGBDT", "uniform"): HistGBDTClassifier(subsample=0.3, **ours),
        ("HistGBDT", "GOSS"): HistGBDTClassifier(goss=True, **ours),
        ("LightGBM", "all rows"): LGBMClassifier(**theirs),
        ("LightGBM", "uniform"): LGBMClassifier(subsample=0.3, subsample_freq=1, **theirs),
        ("LightGBM", "GOSS"): LGBMClassifier(data_sample_strategy="goss", **theirs),
    }
    for share in 0, 0.05, 0.1, 0.2:
        labels = train.y ^ (draw.random.random(len(train.y)) < share)
        for (panel, method), model in models.items():
            yield panel, method, share, test.loss(model.fit(train.X, labels))


def claims(found: Found) -> Claims:
    for panel in PANELS:
        clean, noisy = (found(panel, "uniform", x) - found(panel, "GOSS", x) for x in (0, 0.2))
        claim = f"{panel}: GOSS beats uniform sampling"
        yield claim, "loss on clean labels, uniform less GOSS", clean
        claim = f"{panel}: wrong labels hurt GOSS more"
        yield claim, "that lead, clean less 20% flipped", clean - noisy
