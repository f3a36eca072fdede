"""An entity's earlier events, amounts, labels and partners."""

from functools import partial
from itertools import permutations

import numpy as np

from treetrial.arrays import Floats, Ints, ratio
from treetrial.features.events.context import EventContext
from treetrial.features.transformers import Features

PRIOR_ROWS = 5  # An entity starts with so many average labels, so that its first few say little.


def activity(context: EventContext) -> Features:
    for entity, windows in context.plan.windows.items():
        for window, span in windows.items():
            yield (
                f"rows of this {entity} in the last {window}",
                partial(_count, context, entity, span),
            )
        longest = max(windows.values())
        yield f"time since this {entity}'s last row", partial(_since_last, context, entity, longest)
        yield f"time since this {entity}'s first row", partial(_age, context, entity, longest)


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
        yield (
            f"distinct {other} of this {entity} so far",
            partial(_distinct, context, entity, other),
        )
        if entity < other:
            yield f"this {entity} is new to this {other}", partial(_is_new, context, entity, other)


def _count(context: EventContext, entity: str, span: float) -> Floats:
    line = context.timeline(entity)
    return context.for_rows(line, line.now - line.since(span))


def _since_last(context: EventContext, entity: str, longest: float) -> Floats:
    line = context.timeline(entity)
    gap = np.where(line.now > line.first, line.times - line.times[line.now - 1], np.inf)
    return context.for_rows(line, np.minimum(gap, longest) / context.unit)


def _age(context: EventContext, entity: str, longest: float) -> Floats:
    """It stops at the longest window, or it would only say how late in the log the row is."""
    line = context.timeline(entity)
    age = np.minimum(line.times - line.times[line.first], longest)
    return context.for_rows(line, age / context.unit)


def _mean(context: EventContext, entity: str, name: str, start: Ints, end: Ints) -> Floats:
    counts, sums = context.totals(name, entity)
    mean = ratio(sums[end] - sums[start], counts[end] - counts[start])
    return context.for_rows(context.timeline(entity), mean)


def _mean_amount(context: EventContext, entity: str, name: str, span: float) -> Floats:
    line = context.timeline(entity)
    return _mean(context, entity, name, line.since(span), line.now)


def _against_usual(context: EventContext, entity: str, name: str, span: float) -> Floats:
    """From -1 to 1 for amounts of one sign, and in the order of their ratio, which has no bound."""
    own, usual = context.rows[name].to_numpy(), _mean_amount(context, entity, name, span)
    return ratio(own - usual, np.abs(own) + np.abs(usual))


def _rate(context: EventContext, entity: str, span: float) -> Floats:
    line, delay = context.timeline(entity), context.study.label_delay * context.unit
    end = line.before(delay)
    start = np.minimum(line.since(delay + span), end)
    return _mean(context, entity, context.study.target, start, end)


def _rate_so_far(context: EventContext, entity: str) -> Floats:
    def final_labels(*entities: str) -> list[Floats]:
        line = context.timeline(*entities)
        end = line.before(context.study.label_delay * context.unit)
        totals = context.totals(context.study.target, *entities)
        return [context.for_rows(line, each[end]) for each in totals]

    (count, total), (all_count, all_total) = final_labels(entity), context.once("all", final_labels)
    return (total - count * ratio(all_total, all_count)) / (count + PRIOR_ROWS)


def _distinct(context: EventContext, entity: str, other: str) -> Floats:
    line, pairs = context.timeline(entity), context.timeline(*sorted([entity, other]))
    introductions = pairs.restored(pairs.first == np.arange(len(pairs.first)))
    return context.for_rows(line, line.totals(introductions[line.order])[1][line.now])


def _is_new(context: EventContext, entity: str, other: str) -> Floats:
    pairs = context.timeline(entity, other)
    return context.for_rows(pairs, pairs.now == pairs.first)


TRANSFORMERS = activity, amounts, target_rates, partners
