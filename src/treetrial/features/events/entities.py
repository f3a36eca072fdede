"""An entity's earlier events, amounts, labels and partners."""

from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, ratio
from treetrial.features.events.context import EventContext
from treetrial.features.transformers import Features

PRIOR_ROWS = 5  # An entity starts with so many average labels, so that its first few say little.


def activity(context: EventContext) -> Features:
    for entity, windows in context.plan.windows.items():
        for window, span in windows.items():
            count = partial(context.counts, entity, span=span)
            yield f"rows of this {entity} in the last {window}", count
        for at, which in enumerate(["last", "first"]):
            gap = partial(_gap, context, entity, at, max(windows.values()))
            yield f"time since this {entity}'s {which} row", gap


def amounts(context: EventContext) -> Features:
    for entity, windows in context.plan.windows.items():
        for name in context.plan.amounts:
            for window, span in windows.items():
                mean = partial(_mean_amount, context, entity, name, span)
                yield f"mean {name} of this {entity} in the last {window}", mean
            against = partial(_against_usual, context, entity, name, max(windows.values()))
            yield f"{name} against this {entity}'s usual", against


def target_rates(context: EventContext) -> Features:
    for entity, windows in context.plan.windows.items() if context.plan.has_rates else ():
        for window, span in windows.items():
            name = f"mean {context.study.target} of this {entity} in the last {window} with final labels"
            yield name, partial(_rate, context, entity, span)
        name = f"mean {context.study.target} of this {entity} so far, against all rows"
        yield name, partial(_rate_so_far, context, entity)


def partners(context: EventContext) -> Features:
    for entity, other in permutations(context.plan.windows, 2):
        distinct = partial(_distinct, context, entity, other)
        yield f"distinct {other} of this {entity} so far", distinct
        if entity < other:
            yield f"this {entity} is new to this {other}", partial(_is_new, context, entity, other)


def _gap(context: EventContext, entity: str, which: int, longest: float) -> Floats:
    """It stops at the longest window, or it would only say how late in the log the row is."""
    gaps = context.timeline.gaps(context.keys(entity))[which]
    return np.minimum(gaps[context.at], longest) / context.unit


def _mean_amount(context: EventContext, entity: str, name: str, span: float) -> Floats:
    counts, sums = context.timeline.totals(context.keys(entity), context.values(name), span)
    return ratio(sums, counts)[context.at]


def _against_usual(context: EventContext, entity: str, name: str, span: float) -> Floats:
    """From -1 to 1 for amounts of one sign, and in the order of their ratio, which has no bound."""
    own, usual = context.rows[name].to_numpy(), _mean_amount(context, entity, name, span)
    return ratio(own - usual, np.abs(own) + np.abs(usual))


def _rate(context: EventContext, entity: str, span: float) -> Floats:
    counts, sums = context.final_labels(entity, span=span)
    return ratio(sums, counts)


def _rate_so_far(context: EventContext, entity: str) -> Floats:
    own, every = context.final_labels(entity), context.once("all", context.final_labels)
    return (own.sums - own.counts * ratio(every.sums, every.counts)) / (own.counts + PRIOR_ROWS)


def _distinct(context: EventContext, entity: str, other: str) -> Floats:
    pairs = context.keys(*sorted([entity, other]))
    introductions = (pairs >= 0) & ~pd.Index(pairs).duplicated()
    return context.timeline.totals(context.keys(entity), introductions).sums[context.at]


def _is_new(context: EventContext, entity: str, other: str) -> Floats:
    return 1 - np.sign(context.counts(entity, other))


TRANSFORMERS = activity, amounts, target_rates, partners
