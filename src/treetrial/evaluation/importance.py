"""Which columns does a model rely on? Three answers, which need not agree."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.evaluation.metrics.base import Metric
from treetrial.evaluation.metrics.registry import main_metric
from treetrial.features.dataset import Dataset, Inputs, Rows
from treetrial.models.base import Model
from treetrial.streams import stream

PERMUTED_ROWS = 1000
SHAP_ROWS, SHAP_ROWS_FOR_CLASSES = 50, 20  # With several classes, each is a model to explain.
MOST_PERMUTED = 30


def importances_table(name: str, model: Model, dataset: Dataset, seed: int) -> pd.DataFrame:
    """Gain and mean |SHAP| as shares, and how far the test metric worsens when a column is shuffled."""
    random, model = stream(seed, "importance"), model.explainer_model()
    rows = dataset.rows("test").sample(PERMUTED_ROWS, random)
    gains = model.gains(rows)
    if model.explains:
        count = SHAP_ROWS if dataset.n_classes < 3 else SHAP_ROWS_FOR_CLASSES
        shap = np.abs(model.contributions(rows.sample(count, random))).mean(axis=(0, 2))
    else:
        shap = gains * np.nan
    leading = np.argsort(-np.fmax(_shares(gains), _shares(shap)), kind="stable")[:MOST_PERMUTED]
    rises = np.full(len(gains), np.nan)
    order = random.permutation(len(rows.target))
    rises[leading] = _rises(model, rows, leading, order, main_metric(dataset))
    columns = {"gain": _shares(gains), "permutation": rises, "shap": _shares(shap)}
    names = [each.name for each in dataset.features]
    return pd.DataFrame({"model": name, "column": names} | columns)


def _shares(values: Floats) -> Floats:
    return values / (values.sum() or 1)


def _rises(model: Model, rows: Rows, columns: Floats, order: Floats, metric: Metric) -> Floats:
    # One large batch costs far less than a call for each column.
    copies = [
        rows.features.assign(**{f"f{at}": rows.features[f"f{at}"].array[order]}) for at in columns
    ]
    features = pd.concat([rows.features, *copies])
    metadata = rows.metadata.followed_by([rows.metadata] * len(copies))
    predicted = np.split(model.predict(Inputs(features, metadata)), len(copies) + 1)
    scales = rows.metadata.scales
    losses = np.array([metric.error(rows.target, each, rows.weights, scales) for each in predicted])
    return losses[1:] - losses[0]
