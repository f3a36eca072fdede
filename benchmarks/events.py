"""Entity history against hand-made features: python benchmarks/events.py HANDBOOK_DATA WORK

HANDBOOK_DATA is the folder `data` of Fraud-Detection-Handbook/simulated-data-raw (Le Borgne and others
2022). The default study runs three times on the same rows: raw, with `entities`, and made by hand.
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


def trial(name: str, table: pd.DataFrame, work: Path, **keys: object) -> None:
    table.to_parquet(work / f"{name}.parquet")
    study = {"task": "classification", "data": f"{name}.parquet", "target": "TX_FRAUD"}
    study |= {"time": TIME, "id": "TRANSACTION_ID", "label_delay": DELAY} | keys
    (file := work / f"{name}.yaml").write_text(json.dumps(study))
    started = time.perf_counter()
    quietly(TREETRIAL, "run", file, "-d", work)
    seconds, results = time.perf_counter() - started, Results.load(work / "results" / name)
    own = results.intervals("average_precision").loc[results.best()]
    print(f"{name}: AP {own['value']:.3f} ({own['low']:.3f} to {own['high']:.3f}), {seconds:.0f} s")


if __name__ == "__main__":
    raw, work = neighbourhood(Path(sys.argv[1])), Path(sys.argv[2])
    work.mkdir(exist_ok=True)
    print(f"{len(raw):,} rows")
    trial("entities", raw, work, entities=[CUSTOMER, TERMINAL])
    trial("by_hand", by_hand(raw), work)
    trial("raw", raw, work)
