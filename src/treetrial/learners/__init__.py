"""Ten tree learners, from ID3 to ordered boosting, as scikit-learn estimators."""

from treetrial.learners.adaboost import AdaBoostClassifier
from treetrial.learners.bagging import BaggingClassifier, BaggingRegressor
from treetrial.learners.c45 import C45Classifier
from treetrial.learners.cart import CARTClassifier, CARTRegressor
from treetrial.learners.common.saving import load
from treetrial.learners.gbdt import GBDTClassifier, GBDTRegressor
from treetrial.learners.hist_gbdt import HistGBDTClassifier, HistGBDTRegressor
from treetrial.learners.id3 import ID3Classifier
from treetrial.learners.newton_gbdt import NewtonGBDTClassifier, NewtonGBDTRegressor
from treetrial.learners.ordered_gbdt import OrderedGBDTClassifier, OrderedGBDTRegressor
from treetrial.learners.random_forest import RandomForestClassifier, RandomForestRegressor

__all__ = [
    "AdaBoostClassifier",
    "BaggingClassifier",
    "BaggingRegressor",
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "GBDTClassifier",
    "GBDTRegressor",
    "HistGBDTClassifier",
    "HistGBDTRegressor",
    "ID3Classifier",
    "NewtonGBDTClassifier",
    "NewtonGBDTRegressor",
    "OrderedGBDTClassifier",
    "OrderedGBDTRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "load",
]
