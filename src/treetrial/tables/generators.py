"""The two synthetic tables of "From a Single Tree to a Forest", draw for draw.

Each generator returns its table and, for every row, the true expected value of `y`. With
`redraw`, the seed's merchants or items stay as they are, and the rows are drawn afresh.
"""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.streams import stream
from treetrial.tables.lags import Past

MERCHANT_TYPES = {"retail": 0.45, "digital": 0.22, "travel": 0.13, "services": 0.20}
MERCHANTS = 80
PROMOTIONS = pd.DataFrame(
    {"name": ["none", "member", "campaign"], "share": [0.72, 0.20, 0.08], "discount": [0, 10, 25]}
)
ITEMS, DAYS, STORE_OFFSETS, NOISE = 20, 120, (-2, 3), 4.0


def _transactions(random: np.random.Generator, rows: int) -> tuple[Floats, ...]:
    return (
        random.lognormal(4.7, 0.9, rows),
        random.lognormal(3.2, 1.1, rows),
        random.choice(list(MERCHANT_TYPES), rows, p=list(MERCHANT_TYPES.values())),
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
    logit = -5.1 + np.log1p(amount / 100) + 1.4 * (distance > 150) + 0.9 * (kind == "digital")
    probability = 1 / (1 + np.exp(-(logit + offsets[merchant])))
    y = random.binomial(1, probability)

    _, held = train_test_split(np.arange(rows), test_size=0.4, stratify=y, random_state=seed)
    valid, test = train_test_split(held, test_size=0.5, stratify=y[held], random_state=seed)
    split = np.full(rows, "train")
    split[valid], split[test] = "valid", "test"
    table = {
        "record_id": [f"F{row + 1:06d}" for row in range(rows)],
        "amount": amount,
        "distance": distance,
        "merchant_type": kind,
        "merchant_id": [f"M{each:02d}" for each in merchant],
        "y": y,
        "split": split,
    }
    return pd.DataFrame(table), probability


def sales(seed: int, redraw: int | None = None) -> tuple[pd.DataFrame, Floats]:
    random = np.random.default_rng(seed)
    item_offsets = random.normal(0, 5, ITEMS)
    random = random if redraw is None else stream(redraw, "redraw")
    day, item, store = np.indices((DAYS, ITEMS, len(STORE_OFFSETS))).reshape(3, -1)
    # The published file alternates the two draws, row by row.
    uniform, noise = np.array([(random.random(), random.normal(0, NOISE)) for _ in day]).T
    promotion = PROMOTIONS.iloc[np.searchsorted(PROMOTIONS["share"].cumsum(), uniform, "right")]
    discount = promotion["discount"].to_numpy()
    level = 23 + item_offsets[item] + np.take(STORE_OFFSETS, store)
    mean = level + 4 * (day % 7 >= 5) + 0.65 * discount + 2 * np.sin(2 * math.pi * day / 30)
    y = np.maximum(0, np.round(mean + noise))
    table = {
        "record_id": [f"R{d:03d}-{i:02d}-{s}" for d, i, s in zip(day, item, store, strict=True)],
        "day": day,
        "business_date": np.datetime_as_string(np.datetime64("2025-01-06") + day),
        "sku_id": [f"SKU{each:02d}" for each in item],
        "store_id": [f"ST{each}" for each in store],
        "promo_type": promotion["name"].to_numpy(),
        "discount": discount,
        "weekday": day % 7,
        "y": y,
        "lag7": Past(item * len(STORE_OFFSETS) + store, day, y).trailing_mean(7),
        "split": np.take(["history", "train", "valid", "test"], np.digitize(day, [7, 80, 100])),
    }
    return pd.DataFrame(table), mean


GENERATORS: dict[str, Callable[[int], tuple[pd.DataFrame, Floats]]] = {
    "fraud": fraud,
    "sales": sales,
}


def as_published(table: pd.DataFrame) -> str:
    return table.to_csv(index=False, lineterminator="\n", float_format="%.12g")
