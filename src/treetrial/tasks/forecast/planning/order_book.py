"""The orders as a buyer gets them: a plain table, or a workbook that explains each line."""

from itertools import zip_longest
from textwrap import wrap

import numpy as np
import pandas as pd

from treetrial.config.study import StudySettings
from treetrial.features.pipeline import as_given
from treetrial.workbooks import Sheet

PLAIN = ["forecast", "order_up_to", "on_hand", "on_order", "order", "review", "reason"]
MOST_LABELS, NOTE_WIDTH = 4, 85
MEANINGS = {
    "order": "What to order now: the need plus the rounding.",
    "plan_order": "What the plan would order, without the changes of this what-if.",
    "arrives": "The first period in which the order can be sold.",
    "lead_time_demand": "The forecast until the order arrives.",
    "review_demand": "The forecast from then until the next order can arrive.",
    "safety_stock": "What is added to those two to reach the service level.",
    "order_up_to": "The two demands plus the safety stock.",
    "on_hand": "The stock now. Negative or unknown stock counts as none.",
    "on_order": "What has been ordered, and has not yet arrived.",
    "need": "order_up_to less the stock on hand and on order, and never below 0.",
    "rounding": "What the pack and the minimum add to the need.",
    "pack": "Orders are whole multiples of this. With 0, any amount can be ordered.",
    "minimum": "The least that can be ordered, if anything is.",
    "lead_time": "The periods until an order arrives.",
    "review_period": "The periods between two orders.",
    "service": "The chance that order_up_to covers the demand.",
    "review": "1 if someone should look at the line before it is sent.",
    "reason": "Why they should.",
}
AMOUNT = "#,##0.0"
ESTIMATES = "lead_time_demand", "review_demand", "safety_stock", "order_up_to", "need", "rounding"


def beside(keys: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """A key that is named like a result gives way."""
    return keys.rename(columns={name: f"{name}_id" for name in results}).join(results)


def _with_flags(lines: pd.DataFrame) -> pd.DataFrame:
    flags = (lines["reason"] != "").astype(int)
    return lines.assign(review_period=lines["review"], review=flags)


def plain_orders(series: pd.DataFrame, lines: pd.DataFrame, study: StudySettings) -> pd.DataFrame:
    assert study.orders
    settings = {
        "lead_time": "lead_time",
        "review": "review_period",
        "service": "service",
        "minimum": "minimum",
    }
    own = [name for key, name in settings.items() if key in study.orders.columns]
    return beside(
        as_given(series, study.series), _with_flags(lines).filter([*PLAIN, *own, "plan_order"])
    )


def order_book(
    series: pd.DataFrame,
    lines: pd.DataFrame,
    times: pd.Index,
    notes: list[str],
    study: StudySettings,
) -> list[Sheet]:
    """`times` are the periods from the first after the history."""
    lines = _with_flags(lines).assign(
        arrives=times[lines["lead_time"].astype(int)],
        review_demand=lines["forecast"] - lines["lead_time_demand"],
        safety_stock=lines["order_up_to"] - lines["forecast"],
        rounding=(lines["order"] - lines["need"]).clip(lower=0),
    )
    labels = [n for n in series.select_dtypes("category") if n not in study.series + study.known]
    keys = as_given(series, study.series).join(series[labels[:MOST_LABELS]])
    table = beside(keys, lines.filter(MEANINGS))
    numbers = dict.fromkeys(ESTIMATES, AMOUNT) | {"service": "0.0%"}
    numbers |= dict.fromkeys(
        ["order", "plan_order"], "#,##0" if not (lines["order"] % 1).any() else AMOUNT
    )
    # What is at stake in a line is its order, or the demand that it leaves uncovered if it is wrong.
    stake = np.maximum(lines["order"], lines["forecast"])[lines["review"] == 1]
    review = table.loc[stake.sort_values(ascending=False, kind="stable").index]
    review.insert(len(study.series), "reason", review.pop("reason"))
    return [
        Sheet("Orders", table, len(study.series), numbers),
        Sheet("Summary", _summary(lines, times, notes, study), prose=True),
        Sheet("Review", review, len(study.series), numbers),
    ]


def _summary(
    lines: pd.DataFrame, times: pd.Index, notes: list[str], study: StudySettings
) -> pd.DataFrame:
    assert study.orders
    first = str(times[0]).removesuffix(" 00:00:00").removesuffix(".0")
    rows: list[tuple[str, object]] = [
        ("First period", first),
        ("Lines", len(lines)),
        ("Lines with an order", (lines["order"] > 0).sum()),
        ("Units to order", round(lines["order"].sum(), 1)),
        ("Units forecast until the next order arrives", round(lines["forecast"].sum(), 1)),
        ("Units of safety stock", round(lines["safety_stock"].sum(), 1)),
        (
            "Units on hand and on order",
            round((lines["on_hand"].clip(lower=0) + lines["on_order"]).sum(), 1),
        ),
        ("Lines to review", lines["review"].sum()),
    ]
    reasons = lines["reason"][lines["review"] == 1].str.split("; ").explode().value_counts()
    rows += [(f"    {reason}", count) for reason, count in reasons.items()]
    if not study.orders.on_hand:
        notes = [
            "The study names no stock, so each order starts from empty shelves. Set orders.on_hand.",
            *notes,
        ]
    for note in notes:
        rows += zip_longest(["Note"], wrap(note, NOTE_WIDTH), fillvalue="")
    rows += [
        ("", None),
        ("Sheet Orders", "A line for each series, with the columns below."),
        ("Sheet Review", "The lines to look at first, the largest at the top."),
        ("Sheet Forecasts", "A column for each period. A planner's own numbers are highlighted."),
        *((name, meaning) for name, meaning in MEANINGS.items() if name in lines),
    ]
    return pd.DataFrame(rows, columns=["Order book", "Value"]).astype({"Value": object})


def by_period(
    name: str, keys: pd.DataFrame, times: pd.Series, values: pd.Series, marked: pd.Series
) -> Sheet:
    """A row for each key and a column for each period."""
    row = (
        keys.groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()
        if keys.shape[1]
        else np.zeros(len(keys), int)
    )
    column, periods = pd.factorize(times, sort=True)
    cells = np.full((2, row.max() + 1, len(periods)), np.nan)
    cells[:, row[column >= 0], column[column >= 0]] = values[column >= 0], marked[column >= 0]
    front = keys.iloc[np.unique(row, return_index=True)[1]].reset_index(drop=True)
    table = pd.concat(
        [front, pd.DataFrame(cells[0], columns=periods.astype(object))], axis="columns"
    )
    highlighted = np.pad(cells[1] == 1, [(0, 0), (keys.shape[1], 0)])
    return Sheet(name, table, keys.shape[1], dict.fromkeys(periods, AMOUNT), highlighted)
