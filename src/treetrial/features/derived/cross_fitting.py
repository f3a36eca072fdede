"""Features that are learnt from labels. No row's own label may reach its features.

So each training row gets the values that were learnt without its fold, and any other row gets those
that were learnt from all the folds. In time, a fold learns only from labels that were final before it.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, Ints
from treetrial.features.derived.base import Array, FittedTransformer
from treetrial.features.metadata import Metadata
from treetrial.features.transformers import Context, Features
from treetrial.streams import stream

FOLDS = 5
type Columns = dict[str, Floats]


class Design(NamedTuple):
    terms: Any  # a sparse matrix, with a row for each distinct value
    codes: Ints  # each row's place in it

    def times(self, coefficients: Floats, rows: Flags | slice = slice(None)) -> Floats:
        """Unlike BLAS, this adds up each row in the same order whatever the size of the batch."""
        return (self.terms @ coefficients.astype(np.float32))[self.codes[rows]].astype(float)


@dataclass(frozen=True)
class Labels:
    targets: pd.DataFrame  # a named column of numbers for the quantity, or for each of some classes
    training: Flags
    metadata: Metadata
    seed: int

    def folds(self, among: Flags) -> list[tuple[Flags, Flags]]:
        """The rows to learn from, and those that get what was learnt."""
        time, group = self.metadata.time, self.metadata.group
        if time is None:
            units = np.arange(len(among)) if group is None else group.to_numpy()
            block = stream(self.seed, "cross-fitting").permutation(units.max() + 1)[units] % FOLDS
            return [(among & (block != at), among & (block == at)) for at in range(FOLDS)]
        # The blocks start small, since the rows of the first have nothing to learn from.
        share = time.where(among).rank(method="min", pct=True).to_numpy()
        block, final = np.digitize(share, [0.05, 0.15, 0.3, 0.5, 0.75]), self.metadata.label_time
        known = time if final is None else final
        held = (among & (block == at) for at in range(1, 1 + FOLDS))
        return [
            (among & (block < block[each][0]) & (known <= time[each].min()).to_numpy(), each)
            for each in held
            if each.any()
        ]


class CrossFitted(FittedTransformer):
    """Each feature is a weighted sum of the terms that a column's value has."""

    names: list[str]
    coefficients: Array = None  # term by feature
    later_coefficients: Array = None  # from every labelled row, for the refit

    @abstractmethod
    def _terms(self, values: pd.Index) -> Any: ...

    @abstractmethod
    def _learn(self, design: Design, targets: Floats) -> Floats: ...

    def design(self, context: Context) -> Design:
        def build() -> Design:
            codes, values = pd.factorize(context.rows[self.columns[0]], use_na_sentinel=False)
            return Design(self._terms(pd.Index(np.asarray(values))), codes)

        return context.once((self.family, *self.columns), build)

    def __call__(self, context: Context) -> Features:
        for at, name in enumerate(self.names):
            yield name, partial(self._column, context, self.coefficients[:, at])

    def _column(self, context: Context, coefficients: Floats) -> Floats:
        return self.design(context).times(coefficients)

    def cross_fit(self, context: Context, labels: Labels) -> tuple[Self, Columns, Columns]:
        """Itself once fitted, and the rows' features for the trial and for the refit."""
        design, targets = self.design(context), labels.targets.to_numpy()

        def learn(rows: Flags) -> Floats:
            learnt = self._learn(Design(design.terms, design.codes[rows]), targets[rows])
            return learnt.astype(np.float32)

        def out_of_fold(among: Flags) -> tuple[Floats, Columns]:
            values = design.times(whole := learn(among))
            values[among] = np.nan
            for fit, held in labels.folds(among):
                if fit.any():
                    values[held] = design.times(learn(fit), held)
            return whole, dict(zip(self.names, values.T, strict=True))

        first, trial = out_of_fold(labels.training)
        later, refit = out_of_fold(np.ones_like(labels.training))
        fitted = self.model_copy(update={"coefficients": first, "later_coefficients": later})
        return fitted, trial, refit

    def for_refit(self) -> Self:
        return self.model_copy(update={"coefficients": self.later_coefficients})
