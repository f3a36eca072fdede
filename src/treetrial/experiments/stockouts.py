"""Keep, exclude or estimate the periods that ran out of stock? One model backtests all three."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.config.sections import Backtest
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.evaluation.metrics.registry import all_metrics
from treetrial.experiments.inputs import ExperimentInputs
from treetrial.experiments.spec import Experiment
from treetrial.features.pipeline import FeaturePipeline
from treetrial.tasks.forecast.backtests import backtest
from treetrial.tasks.forecast.task import Forecast
from treetrial.training.budget import model_config

EXPERIMENT = Experiment(
    "stockouts",
    None,
    ("stockouts",),
    rule="compare_stockouts",
    models="none",
    uses=("hist_direct",),
)


def run(inputs: ExperimentInputs, settings: None) -> dict[str, pd.DataFrame]:
    return {"stockouts": compare_treatments(inputs.table, inputs.study, inputs.threads)}


def compare_treatments(table: pd.DataFrame, study: FeatureSettings, threads: int) -> pd.DataFrame:
    """No yardstick but true demand is neutral: sales favour `keep`, and so do the periods in stock."""
    assert study.stockouts
    found, estimates = [], dict[str, Floats]()
    for method in "estimate", "exclude", "keep":
        stockouts = study.stockouts.model_copy(update={"method": method})
        own = study.model_copy(update={"stockouts": stockouts, "chronos": None})
        dataset = Forecast().build(table, FeaturePipeline(), own, Checks(""))
        config = model_config(dataset, EXPERIMENT.uses[0], {}, study.seed, threads)
        train, test = dataset.rows("train"), dataset.rows("test")
        model, held = backtest(dataset, config, train, 2, study.backtest or Backtest())
        forecasts = {"valid": held["valid"], "test": (test, model.predict(test))}
        for split, (rows, predicted) in forecasts.items():
            recorded = table.loc[rows.features.index]
            sales = recorded[study.target].to_numpy()
            yardsticks = {
                "true demand": recorded.get(study.stockouts.demand, np.nan * sales),
                "estimated demand": estimates.setdefault(split, rows.target),
                "periods in stock": np.where(recorded[study.stockouts.column] > 0, np.nan, sales),
                "sales": sales,
            }
            for name, values in yardsticks.items():
                if (known := ~np.isnan(actual := np.asarray(values))).any():
                    metrics = all_metrics(actual[known], predicted[known])
                    found += [(method, split, name, *item) for item in metrics.items()]
    return pd.DataFrame(found, columns=["method", "split", "against", "metric", "value"])
