"""Some rows, with the log of events that they belong to."""

from functools import cache

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.config.study import FeatureSettings
from treetrial.features.events.plan import DAY, EventPlan, as_numbers
from treetrial.features.events.timeline import Timeline, Totals
from treetrial.features.transformers import Context


class EventContext(Context):
    def __init__(
        self,
        rows: pd.DataFrame,
        log: pd.DataFrame,
        at: Ints,
        plan: EventPlan,
        study: FeatureSettings,
    ) -> None:
        """`at` holds the rows' positions in the log."""
        super().__init__(rows, study)
        self.log, self.plan = log, plan
        self.unit = DAY if log[study.time].dtype.kind == "M" else 1.0  # of `label_delay`
        self.timeline = Timeline(as_numbers(log[study.time]))
        self.at, self.keys = self.timeline.positions(at), cache(self._keys)

    def _keys(self, *entities: str) -> Ints:
        """For each value of one entity, for each pair of values of two, or with none for all rows."""
        if not entities:
            return np.zeros(len(self.log), np.int64)
        if len(entities) == 2:
            first, second = map(self.keys, entities)
            pairs = np.where((first < 0) | (second < 0), -1, first * (second.max() + 1) + second)
            pairs[pairs >= 0] = pd.factorize(pairs[pairs >= 0])[0]
            return pairs
        column = self.log[entities[0]]
        codes = column.cat.codes if column.dtype == "category" else pd.factorize(column)[0]
        return np.array(codes, np.int64)[self.timeline.order]

    def values(self, name: str) -> Floats:
        """A column on the timeline. A class counts as 1 if it is the positive one."""

        def in_order() -> Floats:
            column = self.log[name]
            if column.dtype == "category":
                column = (column == self.plan.positive).where(column.notna())
            return column.to_numpy(float, copy=True)[self.timeline.order]

        return self.once(("values", name), in_order)

    def counts(self, *entities: str, span: float = np.inf) -> Floats:
        """Each row's number of earlier events of these entities."""
        return self.timeline.totals(self.keys(*entities), self.timeline.times, span).counts[self.at]

    def final_labels(self, *entities: str, span: float = np.inf) -> Totals:
        keys, labels = self.keys(*entities), self.values(self.study.target)
        totals = self.timeline.totals(keys, labels, span, self.study.label_delay * self.unit)
        return Totals(*(each[self.at] for each in totals))
