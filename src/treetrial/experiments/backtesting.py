"""Rolling-origin backtests. A round's model knows nothing after the round's first origin."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.catalog import MODELS
from treetrial.errors import InputError
from treetrial.experiments.folds import fit_all, fitting, refitting
from treetrial.experiments.predictions import Scored, by_split
from treetrial.metrics import all_metrics
from treetrial.models.base import Model, Setup
from treetrial.sections import Backtest
from treetrial.tables.dataset import Dataset, Rows

STOPPING_SHARE = 0.2
FEWEST_TREES = 30
GROWTH = 0.4  # Trees grow as this power of the rows.


def rounds_of(dataset: Dataset, count: int, how: Backtest) -> list[Ints]:
    """The `oof` rows of each round before the last, which is the valid rows."""
    origins = dataset.rows("oof").references["origin"].to_numpy()
    if not len(origins):
        raise InputError("the train rows hold too few periods to backtest. Set 'folds: 1'")
    distinct, valid = np.unique(origins), dataset.rows("valid").references["origin"].nunique()
    size = how.origins or max(1, min(valid, len(distinct) // (count - 1)))
    back = (len(distinct) - 1 - np.searchsorted(distinct, origins)) // size
    return [rows for at in range(count - 2, -1, -1) if len(rows := np.flatnonzero(back == at))]


def known_at(history: Rows, origin: int, how: Backtest) -> Rows:
    period = history.references["period"].to_numpy()
    known = np.flatnonzero((period <= origin) & (period > origin - (how.window or np.inf)))
    if not len(known):
        raise InputError(
            "a round of the backtest has no earlier rows to learn from. Shorten 'gap', or set 'folds: 1'"
        )
    return history.take(known)


def backtest(
    dataset: Dataset, setup: Setup, train: Rows, count: int, how: Backtest
) -> tuple[Model, dict[str, tuple[Rows, Floats]]]:
    """The model for the test rows, and the forecasts of the rounds before those."""
    history, oof = dataset.labelled(), dataset.rows("oof")
    history = replace(history, target=np.append(train.target, history.target[len(train.target) :]))
    rounds = rounds_of(dataset, count, how)
    windows = [*map(oof.take, rounds), dataset.rows("valid"), dataset.rows("test")]
    origins = [each.references["origin"].min() for each in windows]
    sizes = [len(known_at(history, each, how).target) for each in origins]
    pilot, pilot_rows = _pilot(setup, known_at(history, origins[0], how))
    trees = [
        pilot and max(FEWEST_TREES, pilot.chosen["rounds"] * (size / pilot_rows) ** GROWTH)
        for size in sizes
    ]
    tasks = [
        lambda threads, origin=origin, own=own: refitting(
            setup, own, known_at(history, origin, how), more=1
        )(threads)
        for origin, own in zip(origins, trees, strict=True)
    ]
    *earlier, final = fit_all(tasks, setup.threads, history)
    if pilot:
        final.chosen, final.curve = {"rounds": round(trees[-1] or 0)}, pilot.curve
    *before, valid = (model.predict(rows) for model, rows in zip(earlier, windows, strict=False))
    return final, {
        "oof": (oof.take(np.concatenate(rounds)), np.concatenate(before)),
        "valid": (windows[-2], valid),
    }


def _pilot(setup: Setup, rows: Rows) -> tuple[Model | None, int]:
    """A booster counts its trees before the first origin: to stop on a round would be to peek."""
    if "subsample" not in MODELS[setup.name].params or "n_estimators" in setup.params:
        return None, 0
    cut = max(1, round((1 - STOPPING_SHARE) * len(rows.target)))
    sides = (
        rows.take(np.arange(cut)),
        rows.take(np.arange(min(cut, len(rows.target) - 1), len(rows.target))),
    )
    return fitting(setup, 0, lambda: sides)(setup.threads), cut


def backtests_table(
    dataset: Dataset, scored: Iterable[Scored], count: int | None, how: Backtest
) -> pd.DataFrame:
    """Each model's metrics in each round. The last round is the test, which nothing has seen."""
    links = {split: dataset.rows(split).references for split in ("oof", "valid", "test")}
    rounds = rounds_of(dataset, count, how) if count else []
    starts = np.cumsum([0, *map(len, rounds)])
    windows = [
        ("oof", links["oof"].iloc[at], slice(*starts[k : k + 2])) for k, at in enumerate(rounds)
    ]
    windows += [(split, links[split], slice(None)) for split in ("valid", "test")]
    rows = [
        (
            each.model,
            number,
            split.replace("oof", "train"),
            *map(str, own["time"].agg(["min", "max"])),
            len(own),
            *item,
        )
        for splits in by_split(scored)
        for number, (split, own, part) in enumerate(windows, 1)
        if (each := splits.get(split)) and each.condition == "base"
        for item in all_metrics(each.target[part], each.predicted[part]).items()
    ]
    table = pd.DataFrame(
        rows, columns=["model", "round", "split", "first", "last", "rows", "metric", "value"]
    )
    return table.replace(" 00:00:00$", "", regex=True)


def links_of(dataset: Dataset, splits: dict[str, Scored], *names: str) -> pd.DataFrame:
    """The references of these splits' predictions, end to end, with `target` and `predicted`."""
    parts = []
    for each in (splits[name] for name in names if name in splits):
        # The rounds are the last of the `oof` rows, which are in order of origin.
        links = dataset.rows(each.split).references[-len(each.rows) :]
        parts.append(links.assign(target=each.target, predicted=each.predicted))
    return pd.concat(parts, ignore_index=True)
