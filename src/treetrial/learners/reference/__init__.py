"""A slow, plain NumPy twin of each learner, to be read beside the formulas.

Start with `tree.py`, and go on in the order of the table in docs/learners.md: later twins build on
earlier ones. The tests hold the fast learners to these, so the two share no code.
"""

from treetrial.learners.reference.adaboost import AdaBoost
from treetrial.learners.reference.bagging import Bagging
from treetrial.learners.reference.c45 import C45
from treetrial.learners.reference.cart import CART
from treetrial.learners.reference.gbdt import GBDT
from treetrial.learners.reference.hist_gbdt import HistGBDT
from treetrial.learners.reference.id3 import ID3
from treetrial.learners.reference.newton_gbdt import NewtonGBDT
from treetrial.learners.reference.ordered_gbdt import OrderedGBDT
from treetrial.learners.reference.random_forest import RandomForest

__all__ = [
    "C45",
    "CART",
    "GBDT",
    "ID3",
    "AdaBoost",
    "Bagging",
    "HistGBDT",
    "NewtonGBDT",
    "OrderedGBDT",
    "RandomForest",
]
