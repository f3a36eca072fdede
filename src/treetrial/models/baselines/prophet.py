"""Prophet, fitted to each series by itself. It sees the calendar and nothing else."""

import logging
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.errors import InputError
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.baselines.naive import Precomputed
from treetrial.models.spec import SERIES, ModelSpec

MOST_SERIES = 500
FEWEST_ROWS = 10

SPECS = [
    ModelSpec(
        "prophet",
        "Prophet",
        "baseline",
        tasks=SERIES,
        on_request=True,
        joins=("blend",),
        prior=(0, 0),
        rank=5,
    )
]


def _library() -> Any:
    for name in "prophet.plot", "prophet", "cmdstanpy":
        logging.getLogger(name).disabled = True
    try:
        import prophet.serialize
    except ModuleNotFoundError:
        raise InputError("the model 'prophet' needs: pip install 'treetrial[prophet]'") from None
    return prophet


def _dates(times: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"ds": times.dt.tz_localize(None).to_numpy()})


class Prophet(Precomputed):
    """A series that is too short gets its moving average."""

    saved = ("value", "fits")  # type: ignore[assignment]

    def fit(self, train: Rows, valid: Rows) -> None:
        super().fit(train, valid)
        panel, prophet = train.panel, _library()
        if panel.time.dtype.kind != "M" or panel.series.nunique() > MOST_SERIES:
            raise InputError(f"the model 'prophet' needs dates, and at most {MOST_SERIES} series")
        self.fits = {}
        for series, at in panel.series.groupby(panel.series).indices.items():
            if len(at) >= FEWEST_ROWS:
                history = _dates(panel.time.iloc[at]).assign(y=train.target[at])
                model = prophet.Prophet(uncertainty_samples=0).fit(history, seed=self.config.seed)
                self.fits[str(series)] = prophet.serialize.model_to_json(model)

    def predict(self, rows: Inputs) -> Floats:
        panel, predicted = rows.panel, self._given(rows, "moving_average")
        for series, at in panel.series.groupby(panel.series).indices.items():
            dates = _dates(panel.time.iloc[at])["ds"].dropna()
            if str(series) in self.fits and len(dates):
                distinct, which = np.unique(dates, return_inverse=True)
                model = _library().serialize.model_from_json(self.fits[str(series)])
                forecast = model.predict(pd.DataFrame({"ds": distinct}))["yhat"].to_numpy()
                predicted[at[dates.index]] = forecast[which]
        return rows.floored(predicted)
