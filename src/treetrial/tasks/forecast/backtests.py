"""Rolling-origin backtests. A round's model knows nothing after the round's first origin."""

from dataclasses import replace

import numpy as np

from treetrial.arrays import Ints
from treetrial.config.sections import Backtest
from treetrial.errors import InputError
from treetrial.features.dataset import Dataset, Rows
from treetrial.models.base import Model, ModelConfig
from treetrial.training.fitting import fit_model, in_parallel, refit_model
from treetrial.training.folds import HeldOut

STOPPING_SHARE = 0.2
FEWEST_TREES = 100
GROWTH = 0.4  # Trees grow as this power of the rows.


def rounds_of(dataset: Dataset, count: int, how: Backtest) -> list[Ints]:
    """The `oof` rows of each round before the last, which is the valid rows."""
    origins = dataset.rows("oof").panel.origin.to_numpy()
    if not len(origins):
        raise InputError("the train rows hold too few periods to backtest. Set 'folds: 1'")
    distinct, valid = np.unique(origins), dataset.rows("valid").panel.origin.nunique()
    size = how.origins or max(1, min(valid, len(distinct) // (count - 1)))
    back = (len(distinct) - 1 - np.searchsorted(distinct, origins)) // size
    return [rows for at in range(count - 2, -1, -1) if len(rows := np.flatnonzero(back == at))]


def known_at(history: Rows, origin: int, how: Backtest) -> Rows:
    period = history.panel.period.to_numpy()
    known = np.flatnonzero((period <= origin) & (period > origin - (how.window or np.inf)))
    if not len(known):
        raise InputError(
            "a round of the backtest has no earlier rows to learn from. Shorten 'gap', or set 'folds: 1'"
        )
    return history.take(known)


def backtest(
    dataset: Dataset, config: ModelConfig, train: Rows, count: int, how: Backtest
) -> tuple[Model, HeldOut]:
    """The model for the test rows, and the forecasts of the rounds before those."""
    history, oof = dataset.labelled(), dataset.rows("oof")
    # An experiment may have changed the train rows' targets, and a row can come at several leads.
    given = train.features.index.get_indexer(history.features.index)
    history = replace(history, target=np.where(given < 0, history.target, train.target[given]))
    rounds = rounds_of(dataset, count, how)
    windows = [*map(oof.take, rounds), dataset.rows("valid"), dataset.rows("test")]
    origins = [each.panel.origin.min() for each in windows]
    sizes = [len(known_at(history, each, how).target) for each in origins]
    pilot, pilot_rows = _pilot(config, known_at(history, origins[0], how))
    chosen = pilot.chosen["rounds"] * (np.array(sizes) / pilot_rows) ** GROWTH if pilot else None
    trees = (
        [0] * len(sizes)
        if chosen is None
        else chosen.clip(FEWEST_TREES).clip(max=config.most_rounds)
    )

    def fit(at: int, threads: int) -> Model:
        known = known_at(history, origins[at], how)
        return refit_model(replace(config, threads=threads), trees[at], known, more=1)

    *earlier, final = in_parallel(fit, range(len(origins)), config.threads, history)
    if pilot:
        final.chosen, final.curve = {"rounds": round(trees[-1])}, pilot.curve
    *before, valid = (model.predict(rows) for model, rows in zip(earlier, windows, strict=False))
    return final, {
        "oof": (oof.take(np.concatenate(rounds)), np.concatenate(before)),
        "valid": (windows[-2], valid),
    }


def _pilot(config: ModelConfig, rows: Rows) -> tuple[Model | None, int]:
    """A booster counts its trees before the first origin: to stop on a round would be to peek."""
    if not config.spec.stops_early or "n_estimators" in config.params:
        return None, 0
    period = rows.panel.period.to_numpy()
    late = period >= np.quantile(period, 1 - STOPPING_SHARE)
    fitted = rows.take(np.flatnonzero(late if late.all() else ~late))
    return fit_model(config, fitted, rows.take(np.flatnonzero(late))), len(fitted.target)
