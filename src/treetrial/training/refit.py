"""The model that `predict` uses: the winner, fitted again on every labelled row.

This is the only step that learns from test labels, and no reported figure comes from it.
"""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.evaluation.predictions import Predictions, in_base, prediction_table
from treetrial.evaluation.scoring import choose_winner
from treetrial.features.dataset import Dataset, Rows
from treetrial.models.base import Model, load_model
from treetrial.models.ensembles import Average, FoldAverage
from treetrial.training.budget import SMALL_CELLS, base_config, cells
from treetrial.training.ensembles import relearnt
from treetrial.training.fitting import in_parallel, refit_model
from treetrial.training.folds import MOST_OUT_OF_FOLD, Fold, fold_of, random_blocks

SEEDS = 2


def refit_winner(
    dataset: Dataset,
    rows: Rows,
    scored: Sequence[Predictions],
    seed: int,
    threads: int,
    saved: Path,
    folder: Path,
) -> pd.DataFrame:
    """Fit the winner to `rows`, and write it, with its members if it has any, into `folder`.

    A classifier's threshold needs its own scores on rows that it has not learnt. So two of its fits
    each leave out half of the test rows, and their predictions for those are returned. In time, those
    two learn only from earlier rows, and so are too stale to be served.
    """
    fit_info = {each.model: each.fit_info for each in in_base(scored, "valid")}
    winner = choose_winner(scored, dataset, seed)
    small = cells(dataset) <= SMALL_CELLS
    blend = relearnt(winner, scored, dataset)
    members = list(blend.weights if blend else fit_info[winner].get("weights", [winner]))
    folds = _test_folds(dataset, rows, seed)
    in_time, halves = rows.metadata.time is not None, [held for _, held in folds]
    on_all_rows = int(small or in_time) if folds else SEEDS if small else 1
    learnt = [fit for fit, _ in folds] + [np.arange(len(rows.target))] * on_all_rows

    def fit(task: tuple[str, int], threads: int) -> Model:
        name, repeat = task
        chosen = {"params": fit_info[name]["params"], "smearing": fit_info[name].get("smearing")}
        config = replace(base_config(dataset, name, seed, threads), **chosen)
        return refit_model(config, fit_info[name].get("rounds"), rows.take(learnt[repeat]), repeat)

    models = iter(in_parallel(fit, list(product(members, range(len(learnt)))), threads, rows))
    fits = {name: [next(models) for _ in learnt] for name in members}
    for name in members:
        FoldAverage.of(fits[name][len(folds) if in_time else 0 :]).save(folder / name)
    if blend:
        blend.save(folder / winner)
    elif winner not in members:
        shutil.copytree(saved / winner, folder / winner)
    if not halves:
        return pd.DataFrame(columns=["condition", "split"])
    unseen: dict[str, Floats] = {}
    for name, own in fits.items():
        pairs = zip(own, halves, strict=False)
        unseen[name] = np.concatenate([each.predict(rows.take(half)) for each, half in pairs])
    model = load_model(folder / winner)
    predicted = model.combine(unseen) if isinstance(model, Average) else unseen[winner]
    return prediction_table("base", "valid", rows.take(np.concatenate(halves)), predicted)


def _test_folds(dataset: Dataset, rows: Rows, seed: int) -> list[Fold]:
    """For a classifier, a fold for each half of the test rows."""
    if not dataset.classes:
        return []
    is_test = rows.features.index.isin(dataset.rows("test").features.index)
    test, everything = np.flatnonzero(is_test), np.arange(len(is_test))
    test = test[:: -(-len(test) // MOST_OUT_OF_FOLD)]
    if rows.metadata.time is None:
        block = random_blocks(rows.take(test), 2, True, seed)
        halves = [test[block == each] for each in np.unique(block)]
        return [(np.delete(everything, half), half) for half in halves]
    # Rows that share a time share a rank, and so a half.
    rank, sampled = rows.metadata.time.rank().to_numpy(), np.isin(everything, test)
    early = rank <= np.median(rank[test])
    masks = [held for held in (sampled & early, sampled & ~early) if held.any()]
    folds = (fold_of(rows, rank < rank[held].min(), held, classify=True) for held in masks)
    return [fold for fold in folds if fold]
