"""The default study on raw tables: python benchmarks/raw_tables.py HANDBOOK_DATA LISTINGS WORK

HANDBOOK_DATA is the folder `data` of Fraud-Detection-Handbook/simulated-data-raw (Le Borgne and others
2022). LISTINGS is AB_NYC_2019.csv, from Inside Airbnb through Coleworld19/NYC-Air-BnB-Data.
"""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from timing import TREETRIAL, quietly

from treetrial.evaluation.results import Results

TIME, CUSTOMER, TERMINAL = "TX_DATETIME", "CUSTOMER_ID", "TERMINAL_ID"
COLUMNS = ["TRANSACTION_ID", TIME, CUSTOMER, TERMINAL, "TX_AMOUNT", "TX_FRAUD"]
CUSTOMERS, DELAY = 759, 7
PAYMENTS = {"task": "classification", "target": "TX_FRAUD", "time": TIME, "id": "TRANSACTION_ID"}
LISTINGS = {"task": "regression", "target": "price", "id": "id", "metric": "mae"}
UNDERIVED = {"entities": [], "text": [], "derive": []}


def neighbourhood(folder: Path) -> pd.DataFrame:
    """June to August, for customers who share terminals, starting from the first."""
    files = sorted(folder.glob("2018-0[678]-*.pkl"))
    table = pd.concat(pd.read_pickle(file)[COLUMNS] for file in files).infer_objects()
    chosen = [table[CUSTOMER].min()]
    while len(chosen) < CUSTOMERS:
        near = table[TERMINAL].isin(table[TERMINAL][table[CUSTOMER].isin(chosen)])
        shares = near.groupby(table[CUSTOMER]).mean().drop(chosen)
        chosen += list(shares.nlargest(min(25, CUSTOMERS - len(chosen))).index)
    return table[table[CUSTOMER].isin(chosen)].sort_values(TIME, ignore_index=True)


def by_hand(table: pd.DataFrame) -> pd.DataFrame:
    """The Handbook's own features, in place of the two columns of ids."""

    def rolling(entity: str, column: str, days: int) -> tuple[pd.Series, pd.Series]:
        rows = table.sort_values([entity, TIME])
        window = rows.groupby(entity).rolling(f"{days}D", on=TIME)[column]
        return window.count().set_axis(rows.index), window.sum().set_axis(rows.index)

    made = {"hour": table[TIME].dt.hour, "weekend": 1 * (table[TIME].dt.day_of_week >= 5)}
    young, young_frauds = rolling(TERMINAL, "TX_FRAUD", DELAY)
    for days in 1, 7, 30:
        count, total = rolling(CUSTOMER, "TX_AMOUNT", days)
        made |= {f"customer_count_{days}": count, f"customer_mean_{days}": total / count}
        count, frauds = rolling(TERMINAL, "TX_FRAUD", DELAY + days)
        made[f"terminal_count_{days}"] = count - young
        made[f"terminal_risk_{days}"] = ((frauds - young_frauds) / (count - young)).fillna(0)
    return table.drop(columns=[CUSTOMER, TERMINAL]).assign(**made)


def trial(name: str, table: pd.DataFrame, keys: dict[str, object], metric: str, work: Path) -> None:
    table.to_parquet(work / f"{name}.parquet")
    (file := work / f"{name}.yaml").write_text(json.dumps(keys | {"data": f"{name}.parquet"}))
    started = time.perf_counter()
    quietly(TREETRIAL, "run", file, "-d", work)
    seconds, results = time.perf_counter() - started, Results.load(work / "results" / name)
    value, low, high = results.intervals(metric).loc[results.best(), ["value", "low", "high"]]
    print(f"{name}: {metric} {value:.3f} ({low:.3f} to {high:.3f}), {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    handbook, listings, work = map(Path, sys.argv[1:])
    work.mkdir(exist_ok=True)
    raw, keys = neighbourhood(handbook), PAYMENTS | {"label_delay": DELAY}
    trial("payments", raw, keys, "average_precision", work)
    trial("listings", pd.read_csv(listings), LISTINGS, "mae", work)
    trial("by_hand", by_hand(raw), keys | UNDERIVED, "average_precision", work)
