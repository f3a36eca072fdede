"""How good is each model?"""

from collections.abc import Iterable

import pandas as pd

from treetrial.experiments.predictions import Scored
from treetrial.metrics import all_metrics


def metrics_table(scored: Iterable[Scored]) -> pd.DataFrame:
    rows = [
        (each.model, each.condition, each.split, metric, value)
        for each in scored
        for metric, value in all_metrics(each.target, each.predicted).items()
    ]
    return pd.DataFrame(rows, columns=["model", "condition", "split", "metric", "value"])
