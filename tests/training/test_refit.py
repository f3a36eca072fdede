"""The rows that set a refitted classifier's thresholds, and what a fit is said to cost."""

import time

import numba
import numpy as np
import pandas as pd
import pytest
from helpers import claims_table, dataset_of

from treetrial.evaluation.predictions import Predictions
from treetrial.evaluation.timings import timed
from treetrial.models.base import load_model
from treetrial.training import refit as refitting

TABLE = claims_table(600).assign(day=np.arange(600) // 7, customer=np.arange(600) // 9)
TABLE = TABLE.drop(columns="opened").sample(frac=1, random_state=0)


@pytest.mark.parametrize("keys", [{}, {"label_delay": 3}, {"split": {"group": "customer"}}])
def test_in_time_thresholds_are_set_on_rows_after_those_learnt(keys, tmp_path, monkeypatch):
    dataset, fits, real = dataset_of(TABLE, time="day", **keys), [], refitting.refit_model

    def watched(config, rounds, rows, repeat):
        fits.append((rows, real(config, rounds, rows, repeat)))
        return fits[-1][1]

    monkeypatch.setattr(refitting, "refit_model", watched)
    valid, test = dataset.rows("valid"), dataset.rows("test")
    even = np.full((len(valid.target), 2), 0.5)
    scored = Predictions(
        "linear", "base", "valid", valid.features.index, valid.target, even, {"params": {}}
    )
    unseen = refitting.refit_winner(
        dataset, dataset.labelled(), [scored], 42, 1, tmp_path, tmp_path
    )

    *earlier, (everything, final) = fits
    assert len(earlier) == 2
    assert len(unseen) > 0.9 * len(test.target)
    scores = unseen.set_index("row").iloc[:, -1]
    for rows, model in earlier:
        own = pd.Series(model.predict(test)[:, 1], test.features.index)[scores.index]
        judged = test.metadata.to_frame().loc[scores.index[own == scores]]
        assert len(judged) > 0.4 * len(scores)
        assert rows.metadata.time.max() < judged["time"].min()
        assert rows.metadata.time.max() + keys.get("label_delay", 0) <= judged["time"].min()
        if "group" in judged:
            assert not judged["group"].isin(rows.metadata.group).any()
    assert len(everything.target) == dataset.n_labelled
    np.testing.assert_array_equal(
        load_model(tmp_path / "linear").predict(test), final.predict(test)
    )


def test_compiling_is_no_part_of_a_fits_time():
    costs, sort = {}, numba.njit(lambda values: np.sort(values))
    with timed(costs):
        started = time.perf_counter()
        sort(np.ones(3))
        compiling = time.perf_counter() - started
        time.sleep(0.05)
    assert 0.05 <= costs["fit_seconds"] < 0.05 + compiling / 2
