"""Which way may a known column move the forecast? A cut in a price does not lower it."""

import numpy as np
import pandas as pd

from treetrial.arrays import Flags
from treetrial.data.checks import Checks
from treetrial.features.forecast.context import ForecastContext
from treetrial.features.forecast.covariates import compared
from treetrial.features.forecast.lives import is_price

CLEARLY = 3  # standard errors


def directions(
    context: ForecastContext, early: Flags, target: pd.Series, checks: Checks
) -> dict[str, int]:
    """The study's `monotone`; and -1 for each price, unless the `early` rows clearly say otherwise."""
    study, found = context.study, {}
    numbers = [name for name in study.known if context.rows[name].dtype == float]
    for name in study.monotone.keys() - numbers:
        raise checks.error(f"column {name!r}: 'monotone' needs a 'known' column that holds numbers")
    for name in numbers if study.history.automatic else ():
        if name in study.monotone or not is_price(name):
            continue
        if _rises_with(context, name, early, target):
            checks.note(
                "price", name, "Demand clearly rises with it, so the models may follow that"
            )
        else:
            found[name] = -1
            advice = f"To lift this, set 'monotone: {{{name}: 0}}'"
            checks.note(
                "price",
                name,
                f"Taken for a price: a cut never lowers a booster's forecast. {advice}",
            )
    return {name: each for name, each in (found | study.monotone).items() if each}


def _rises_with(context: ForecastContext, name: str, early: Flags, target: pd.Series) -> bool:
    """Whether demand is above its usual level when the column is. Neighbouring periods count as one."""
    surprise = np.sign(target.to_numpy() - context.baselines["theta"])
    moved = np.nan_to_num(compared(context, name, "over_usual") - 1).clip(-0.5, 0.5)
    rows = early & (np.abs(moved) > 1e-9) & ~np.isnan(surprise)
    if not rows.any():
        return False
    blocks = [context.series[rows], context.period[rows] // context.step.short]
    sums = pd.Series((surprise[rows] - surprise[rows].mean()) * moved[rows]).groupby(blocks).sum()
    return bool(sums.sum() > CLEARLY * np.sqrt((sums**2).sum()))
