"""The model that `predict` uses: the winner, fitted again on every labelled row.

This is the only step that learns from test labels, and no reported figure comes from it.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

from treetrial.experiments.folds import fit_all, refitting
from treetrial.experiments.portfolio import LARGE_CELLS, cells
from treetrial.experiments.predictions import Scored
from treetrial.experiments.scoring import choose_winner
from treetrial.models.base import Setup
from treetrial.models.mixtures import Committee
from treetrial.tables.dataset import Dataset

SEEDS = 2


def refit_winner(
    dataset: Dataset, scored: Sequence[Scored], seed: int, threads: int, saved: Path, folder: Path
) -> None:
    """Write the winner, and its members if it has any, into `folder`."""
    facts = {each.model: each.facts for each in scored if each.condition == "base"}
    winner, rows = choose_winner(scored), dataset.rows("train", "valid", "test")
    members = list(facts[winner].get("weights", [winner]))
    repeats = {
        name: SEEDS if facts[name].get("curve") or "n_estimators" in facts[name]["params"] else 1
        for name in members
    }
    if cells(dataset) > LARGE_CELLS:
        repeats = dict.fromkeys(members, 1)
    tasks = [
        refitting(
            Setup(name, dataset.n_classes, seed, params=facts[name]["params"]),
            facts[name].get("rounds"),
            rows,
            repeat,
        )
        for name in members
        for repeat in range(repeats[name])
    ]
    models = fit_all(tasks, threads)
    for name in members:
        Committee.of([each for each in models if each.setup.name == name]).save(folder / name)
    if winner not in members:
        shutil.copytree(saved / winner, folder / winner)
