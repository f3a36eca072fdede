"""The two synthetic tables of "From a Single Tree to a Forest", draw for draw.

Each generator returns its table and, for every row, the true expected value of `y`. With
`redraw`, the seed's merchants or items stay as they are, and the rows are drawn afresh.
"""

import math
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

from treetrial.arrays import Floats, Ints
from treetrial.config.sections import Generated
from treetrial.streams import stream

MERCHANT_TYPES = {"retail": 0.45, "digital": 0.22, "travel": 0.13, "services": 0.20}
MERCHANTS = 80
LARGE = 50_000  # rows
PROMOTIONS = pd.DataFrame(
    {"name": ["none", "member", "campaign"], "share": [0.72, 0.20, 0.08], "discount": [0, 10, 25]}
)
ITEMS, DAYS, STORE_OFFSETS, NOISE = 20, 120, (-2, 3), 4.0


def _transactions(random: np.random.Generator, rows: int) -> tuple[Floats, ...]:
    return (
        random.lognormal(4.7, 0.9, rows),
        random.lognormal(3.2, 1.1, rows),
        random.choice(len(MERCHANT_TYPES), rows, p=list(MERCHANT_TYPES.values())),
        random.integers(0, MERCHANTS, rows),
    )


def fraud(seed: int, rows: int = 6000, redraw: int | None = None) -> tuple[pd.DataFrame, Floats]:
    from sklearn.model_selection import train_test_split

    random = np.random.default_rng(seed)
    amount, distance, kind, merchant = _transactions(random, rows if redraw is None else 6000)
    offsets = random.normal(0, 0.7, MERCHANTS)
    if redraw is not None:
        random = stream(redraw, "redraw")
        amount, distance, kind, merchant = _transactions(random, rows)
    digital = kind == list(MERCHANT_TYPES).index("digital")
    logit = -5.1 + np.log1p(amount / 100) + 1.4 * (distance > 150) + 0.9 * digital
    probability = 1 / (1 + np.exp(-(logit + offsets[merchant])))
    y = random.binomial(1, probability)

    _, held = train_test_split(np.arange(rows), test_size=0.4, stratify=y, random_state=seed)
    valid, test = train_test_split(held, test_size=0.5, stratify=y[held], random_state=seed)
    split = np.zeros(rows, int)
    split[valid], split[test] = 1, 2
    numbers = pd.Series(np.arange(1, rows + 1), dtype="int64[pyarrow]")
    digits = numbers.astype("large_string[pyarrow]").str.pad(6, fillchar="0")
    table = {
        "record_id": "F" + digits.astype("str"),
        "amount": amount,
        "distance": distance,
        "merchant_type": _words(MERCHANT_TYPES, kind),
        "merchant_id": _named("M{:02d}", merchant),
        "y": y,
        "split": _words(["train", "valid", "test"], split),
    }
    return pd.DataFrame(table), probability


def sales(
    seed: int,
    redraw: int | None = None,
    items: int = ITEMS,
    days: int = DAYS,
    stockouts: float = 0.0,
    intermittent: float = 0.0,
    trend: float = 0.0,
) -> tuple[pd.DataFrame, Floats]:
    """`trend` is each day's growth, as a share of the first's level. The other two are shares of days."""
    random = np.random.default_rng(seed)
    item_offsets = random.normal(0, 5, items)
    random = random if redraw is None else stream(redraw, "redraw")
    day, item, store = np.indices((days, items, len(STORE_OFFSETS))).reshape(3, -1)
    if (items, days) == (ITEMS, DAYS):
        # The published file alternates the two draws, row by row.
        uniform, noise = np.array([(random.random(), random.normal(0, NOISE)) for _ in day]).T
    else:
        uniform, noise = random.random(len(day)), random.normal(0, NOISE, len(day))
    promotion = np.searchsorted(PROMOTIONS["share"].cumsum(), uniform, "right")
    discount = PROMOTIONS["discount"].to_numpy()[promotion]
    level = 23 + item_offsets[item] + np.take(STORE_OFFSETS, store)
    mean = level + 4 * (day % 7 >= 5) + 0.65 * discount + 2 * np.sin(2 * math.pi * day / 30)
    mean *= (1 + trend * day).clip(0)
    y = demand = np.maximum(0, np.round(mean + noise))
    if intermittent:
        y = demand = demand * (random.random(len(day)) >= intermittent)
    if stockouts:
        # Stock is planned around the mean, badly, and with no knowledge of the day's demand.
        stock = mean + random.normal(0, 3 * NOISE, len(day))
        y = np.minimum(demand, np.round(stock + np.quantile(demand - stock, 1 - stockouts)).clip(0))
    ends = [7, 2 * days // 3, 5 * days // 6]
    dates = np.datetime_as_string(np.datetime64("2025-01-06") + np.arange(days))
    table = {
        "record_id": _named("R{:03d}", day) + _named("-{:02d}", item) + _named("-{}", store),
        "day": day,
        "business_date": _words(dates, day),
        "sku_id": _named("SKU{:02d}", item),
        "store_id": _named("ST{}", store),
        "promo_type": _words(PROMOTIONS["name"], np.asarray(promotion)),
        "discount": discount,
        "weekday": day % 7,
        "y": y,
        "lag7": pd.DataFrame(y.reshape(days, -1)).rolling(7).mean().shift().to_numpy().ravel(),
        "split": _words(["history", "train", "valid", "test"], np.digitize(day, ends)),
    }
    if stockouts or intermittent or trend:
        table |= {"demand": demand, "stockout": (y < demand) * 1}
    return pd.DataFrame(table, copy=False), mean * (1 - intermittent)


def _words(words: Iterable[str], which: Ints) -> pd.Series:
    return pd.Series(pd.array(list(words), "str").take(which))


def _named(pattern: str, numbers: Ints) -> pd.Series:
    return _words(map(pattern.format, range(numbers.max() + 1)), numbers)


GENERATORS: dict[str, Callable[..., tuple[pd.DataFrame, Floats]]] = {"fraud": fraud, "sales": sales}


def as_published(table: pd.DataFrame) -> str:
    return table.to_csv(index=False, lineterminator="\n", float_format="%.12g")


def write_generated(settings: Generated, path: Path) -> Floats:
    """Write the table as CSV, and return the truth behind it."""
    table, truth = GENERATORS[settings.generator](**settings.options)
    if len(table) < LARGE:
        path.write_text(as_published(table), newline="\n")
    else:
        plain = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
        pyarrow.csv.write_csv(pyarrow.table(table.round(6)), path, plain)
    return truth
