"""Do some features help? A quick booster is validated with them, and without."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.data.checks import Checks
from treetrial.evaluation.bootstrap import resample
from treetrial.features.dataset import Rows
from treetrial.features.encoding import encode_features
from treetrial.features.metadata import Metadata
from treetrial.models.base import ModelConfig
from treetrial.models.losses import row_losses
from treetrial.models.portfolio import QUICK_SETTINGS, USUAL_MODEL
from treetrial.spread import is_skewed, log_unit, logged
from treetrial.streams import stream
from treetrial.training.folds import Fold, cross_validate, fold_of, random_blocks

MOST_ROWS, MOST_CLASSES, MOST_ROUNDS = 100_000, 4, 200
FOLDS, ROWS_FOR_FOLDS = 4, 20_000


@dataclass(frozen=True)
class Validated:
    losses: Floats  # of each held-out row
    gains: pd.Series  # each feature's share, by name, the largest first


class FeatureSelector:
    """It judges by log loss or squared error, which tell small gains from noise better than ranks do."""

    def __init__(
        self, labels: pd.DataFrame, metadata: Metadata, classify: bool, seed: int, threads: int
    ) -> None:
        """`labels` holds each row's `split` and `target`. The test rows are not looked at."""
        pool = np.flatnonzero(labels["split"].isin(["train", "valid"]))
        pool = np.sort(stream(seed, "selection").permutation(pool)[:MOST_ROWS])
        self.index, target = labels.index[pool], labels["target"].to_numpy()[pool]
        self.training = labels["split"].iloc[pool] == "train"
        if classify:
            # Each class costs a tree in each round, so all but the commonest count as one.
            rank = pd.Series(target).value_counts().index.get_indexer(target)
            target = np.minimum(rank, MOST_CLASSES - 1)
        elif is_skewed(target):
            target = logged(target, log_unit(target))
        self._rows = Rows(pd.DataFrame(index=self.index), metadata.take(pool), target)
        classes = max(2, int(target.max()) + 1) if classify else 0
        self._config = ModelConfig(
            USUAL_MODEL, classes, seed, threads, QUICK_SETTINGS, most_rounds=MOST_ROUNDS
        )
        self._folds = self._make_folds(classify, seed)

    @property
    def can_judge(self) -> bool:
        return bool(self._folds) and len(np.unique(self._rows.target)) > 1

    def _make_folds(self, classify: bool, seed: int) -> list[Fold]:
        rows, held = self._rows, [~self.training.to_numpy()]
        if rows.metadata.time is None and len(rows.target) <= ROWS_FOR_FOLDS:
            block = random_blocks(rows, FOLDS, classify, seed)
            held = [block == at for at in range(FOLDS)]
        return [fold for each in held if (fold := fold_of(rows, ~each, each, classify))]

    def validate(self, columns: dict[str, pd.Series]) -> Validated:
        sampled = (each.loc[self.index] for each in columns.values())
        encoded, features = encode_features(sampled, self.training, Checks(""), allow_none=True)
        # With nothing to learn from, the booster predicts a constant.
        encoded = encoded.filter(regex="^f") if features else pd.DataFrame({"f0": 0.0}, self.index)
        done = cross_validate(
            self._config, rows := replace(self._rows, features=encoded), self._folds
        )
        gains = np.mean([each.gains(rows) for each in done.models], axis=0)[: len(features)]
        named = pd.Series(gains, [each.name for each in features])
        losses = row_losses(rows.target[done.held], done.predicted)
        return Validated(losses, named.sort_values(ascending=False, kind="stable"))

    def confidence(self, new: Validated, old: Validated) -> float:
        """The share of resamples of the held-out rows in which the new features do better."""
        held = self._rows.take(np.sort(np.concatenate([rows for _, rows in self._folds])))
        return float((resample(held, self._config.seed).means(new.losses - old.losses) < 0).mean())
