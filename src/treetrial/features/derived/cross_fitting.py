"""Features that are learnt from labels. No row's own label may reach its features.

So each training row gets values that were learnt without its block, and any other row gets those that
were learnt from all the blocks. Ordinary folds are not enough where a value repeats: its rows would
differ by just the labels that each left out, and a model could work those out. So a block learns only
from the blocks before it, in time or in a random order, or else only from other values.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, Ints
from treetrial.features.derived.base import Array, FittedTransformer
from treetrial.features.metadata import Metadata
from treetrial.features.transformers import Context, Features
from treetrial.streams import stream

FOLDS = 5
# As shares of the rows. The blocks start small, since the first has nothing to learn from.
BLOCK_STARTS = 0.02, 0.05, 0.1, 0.18, 0.28, 0.4, 0.55, 0.7, 0.85
type Columns = dict[str, Floats]
type Folds = list[tuple[Flags, Flags]]  # the rows to learn from, and those that get what was learnt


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

    def _units(self, others: Ints) -> Ints:
        """A random place for each group, or else for each of these."""
        units = others if self.metadata.group is None else self.metadata.group.to_numpy()
        return stream(self.seed, "cross-fitting").permutation(units.max() + 1)[units]

    def ordered(self, among: Flags) -> Folds:
        """Each block learns from the earlier ones, and in time only from their final labels."""
        time, final = self.metadata.time, self.metadata.label_time
        order = pd.Series(self._units(np.arange(len(among)))) if time is None else time
        block = np.digitize(order.where(among).rank(method="min", pct=True), BLOCK_STARTS)
        known, blocks = order if final is None else final, np.unique(block[among])
        pairs = ((among & (block < at), among & (block == at)) for at in blocks)
        return [(fit & (known <= order[held].min()).to_numpy(), held) for fit, held in pairs]

    def by_value(self, among: Flags, codes: Ints) -> Folds:
        """Each fold learns from the others, less any row that has one of its own values."""
        block = self._units(codes) % FOLDS
        folds = (among & (block == at) for at in range(FOLDS))
        return [(among & ~np.isin(codes, codes[held]), held) for held in folds]


class CrossFitted(FittedTransformer):
    """Each feature is a weighted sum of the terms that a column's value has."""

    generalises: ClassVar[bool]  # whether other values say anything of this one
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
            unordered = self.generalises and labels.metadata.time is None
            folds = labels.by_value(among, design.codes) if unordered else labels.ordered(among)
            for fit, held in folds:
                if fit.any():
                    values[held] = design.times(learn(fit), held)
            return whole, dict(zip(self.names, values.T, strict=True))

        first, trial = out_of_fold(labels.training)
        later, refit = out_of_fold(np.ones_like(labels.training))
        fitted = self.model_copy(update={"coefficients": first, "later_coefficients": later})
        return fitted, trial, refit

    def for_refit(self) -> Self:
        return self.model_copy(update={"coefficients": self.later_coefficients})
