"""Which of a panel's other columns are attributes, which are known in advance, and which are no use."""

import re

import pandas as pd

from treetrial.config.study import FeatureSettings
from treetrial.data.checks import LenientChecks
from treetrial.data.panels.grid import Panel
from treetrial.data.panels.summing import period_of
from treetrial.errors import listing
from treetrial.features.forecast.lives import is_price
from treetrial.features.pipeline import FeaturePipeline
from treetrial.tasks.drafting.draft import Draft, as_yaml
from treetrial.tasks.drafting.names import CALENDAR, OBSERVED, PLANNED, says, words

MOSTLY = 0.9  # of the series keep one value of an attribute


def draft_columns(
    panel: Panel, free: list[str], pipeline: FeaturePipeline, study: FeatureSettings, draft: Draft
) -> tuple[list[str], list[int]]:
    """Returns the attributes, and how many periods ahead the known columns reach."""
    table, lookups = panel.table, pipeline.lookups
    empty = [name for name in free if table[name].isna().all()]
    static = [name for name in free if name not in empty and _is_static(name, panel)]
    copies = [name for each in lookups for name in each.copies_of(list(table))]
    taken = {*empty, *static, *copies, *(name for each in lookups for name in each.by)}
    changing = [name for name in free if name not in taken]
    calendar = [name for name in changing if re.fullmatch(CALENDAR, words(name))]
    by_time = [name for each in lookups if each.by_period for name in each.columns]
    ahead = _periods_ahead(panel, pipeline, study)
    known = [
        name
        for name in changing
        if (_sounds_planned(name) or name in ahead)
        and not (name in calendar or says(name, OBSERVED) or table[name].dtype.kind == "M")
        and (name in by_time or _is_kept_without_sales(name, table, study))
    ]
    lacking = listing(name for name in known if name not in ahead)
    reason = "they look known in advance" + f"; predict will ask for {lacking}" * bool(lacking)
    draft.guess("known", known, reason)
    of_a_log = [name for name in changing if study.period and name not in known + by_time]
    useless = list(dict.fromkeys(of_a_log + calendar + empty))
    reason = "they describe a line of the log" if of_a_log else "they add nothing to the time"
    draft.guess("ignore", study.ignore + useless, reason * bool(useless))
    past = [name for name in changing if name not in known + useless]
    for names, role in (static, "Attributes of each series"), (past, "Used only as history"):
        draft.remarks += [f"{role}: {as_yaml(names)}"] * bool(names)
    draft.remarks += ["known: []  # columns that are known in advance, such as prices"] * (
        not known
    )
    return static, [ahead[name] for name in known if name in ahead]


def _sounds_planned(name: str) -> bool:
    return says(name, PLANNED) or is_price(name)


def _is_static(name: str, panel: Panel) -> bool:
    """A flag that is blank or set has only one value, and still changes."""
    real, planned = panel.table.index > 0, _sounds_planned(name)
    fixed = panel.table[name][real].groupby(panel.series[real]).nunique(dropna=not planned) <= 1
    return bool(fixed.all() if planned else fixed.mean() >= MOSTLY)


def _is_kept_without_sales(name: str, table: pd.DataFrame, study: FeatureSettings) -> bool:
    """A price that is written down only with a sale would give that sale away. A holiday is shared."""
    real = table[table.index > 0]
    complete = len(real) == len(table) and not study.period
    return complete or bool((real.groupby(study.time)[name].nunique() <= 1).all())


def _periods_ahead(
    panel: Panel, pipeline: FeaturePipeline, study: FeatureSettings
) -> dict[str, int]:
    """For each column that has values after the last sale, how far they reach."""
    table, found, checks = panel.table, dict[str, int](), LenientChecks("")
    last, parts = panel.period[table[study.target].notna()].max(), [table]
    for at, lookup in enumerate(pipeline.lookups):
        if study.time in lookup.by:
            own = pipeline.lookup_table(at, study, period_of(table[study.time], study, checks))[0]
            parts.append(own.rename(columns=lookup.copies_of(list(table))))
    for part in parts:
        lead = panel.frequency.periods(part[study.time], checks) - panel.offset - last
        found |= dict.fromkeys(part[lead > 0].dropna(axis="columns", how="all"), int(lead.max()))
    return found
