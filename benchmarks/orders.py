"""Orders for 30,000 generated series: how long they take, and the service that each group gets.

    python benchmarks/orders.py WORK

Lead times run from 1 to 6 weeks. The study is trained once, and kept in WORK.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import TREETRIAL, quietly

STORES, ITEMS, WEEKS, HORIZON = 30, 1000, 78, 8
STUDY = f"""
task: forecast
data: sales.parquet
target: units
time: week
series: [store, item]
horizon: {HORIZON}
join: [{{data: items.csv, by: item}}, {{data: stock.csv, by: [store, item]}}]
totals: [store, category]
orders: {{service: service, lead_time: lead_time, review: 2, pack: pack, on_hand: stock}}
explain: false
"""


def write(work: Path) -> None:
    """Each series' level wanders, and its sales are overdispersed around that."""
    random, names = np.random.default_rng(0), [f"{at:05}" for at in range(ITEMS)]
    weeks = pd.date_range("2025-01-06", periods=WEEKS, freq="7D")
    keys = pd.MultiIndex.from_product(
        [range(STORES), names, weeks], names=["store", "item", "week"]
    )
    steps = random.normal(0, 0.03, (STORES * ITEMS, WEEKS))
    level = random.lognormal(3, 1, (STORES * ITEMS, 1)) * np.exp(steps.cumsum(axis=1))
    units = random.poisson(level * random.gamma(12, 1 / 12, level.shape))
    sales = keys.to_frame(False).assign(units=units.ravel())
    sales.to_parquet(work / "sales.parquet")
    stock = sales[::WEEKS][["store", "item"]].assign(stock=random.poisson(3 * level[:, -1]))
    stock.to_csv(work / "stock.csv", index=False)
    choices = {
        "category": [*"ABCDEFGH"],
        "lead_time": range(1, 7),
        "service": [0.8, 0.9, 0.95, 0.99],
        "pack": [1],
    }
    items = {name: random.choice(each, ITEMS) for name, each in choices.items()}
    pd.DataFrame({"item": names} | items).to_csv(work / "items.csv", index=False)
    (work / "orders.yaml").write_text(STUDY)


def main(work: Path) -> None:
    if not (study := work / "orders.yaml").exists():
        work.mkdir(parents=True, exist_ok=True)
        write(work)
    quietly(TREETRIAL, "run", study, "-d", work, "--cores", 2)
    for suffix in "csv", "xlsx":
        files = "-o", work / "forecast.csv", "--orders", work / f"orders.{suffix}"
        started = time.perf_counter()
        quietly(TREETRIAL, "predict", study, "-d", work, "--cores", 2, *files)
        print(f"orders.{suffix}: {time.perf_counter() - started:.1f} s")
    for name, rows in {
        "service": "model == 'blend'",
        "totals": "model == 'blend' and served",
    }.items():
        print(pd.read_csv(work / f"results/orders/{name}.csv").query(rows).round(3).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
