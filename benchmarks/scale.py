"""Whole default studies, as their tables grow: python benchmarks/scale.py WORK_FOLDER [CASE:ROWS ...]

CASE is fraud, sales or wide (30 columns of numbers), wide100, or five100 (with five classes). Each
runs through `treetrial run` on 2 cores, from a file that is already there. Every instant is shared
among the jobs that are running then. Memory is the peak of all the run's processes together.
"""

import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow.csv
from cases import synthetic
from timing import TREETRIAL

from treetrial.config.sections import Generated
from treetrial.data.generators import write_generated

USUAL = [f"{case}:{10**power}" for case in ("fraud", "sales") for power in (5, 6, 7)] + [
    "wide:1000000",
    "wide100:10000",
    "five100:10000",
]
STAGES = {
    "data": "table",
    "features": "features|leaks",
    "fitting": "train|refit|combine",
    "evaluate": "evaluate|explain|details|predictor|publish",
    "report": "page|summary|manifest",
}
KEYS = {
    "fraud": {"task": "classification", "id": "record_id", "ignore": ["split"], "capacity": 0.1},
    "sales": {
        "task": "forecast",
        "time": "business_date",
        "series": ["sku_id", "store_id"],
        "known": ["discount", "promo_type"],
        "features": [],
        "horizon": 7,
    },
}


def prepare(case: str, rows: int, folder: Path) -> float:
    """Write the study and its data. Returns the seconds that the data took."""
    keys, started = KEYS.get(case, {"task": "classification"}), time.perf_counter()
    (folder / "s.yaml").write_text(json.dumps(keys | {"data": "d.csv", "target": "y"}))
    if case in KEYS:
        size = {"rows": rows} if case == "fraud" else {"items": rows // 1000, "days": 500}
        write_generated(Generated(generator=case, **size), folder / "d.csv")
    else:
        made = synthetic(
            rows, 100 if "100" in case else 30, "five classes" if "five" in case else "two classes"
        )
        table = pd.DataFrame(made.X.round(5)).add_prefix("x").assign(y=made.y)
        pyarrow.csv.write_csv(pyarrow.table(table), folder / "d.csv")
    return time.perf_counter() - started


def watch(folder: Path) -> pd.Series:
    """The run's memory in GB, by the time."""
    run = psutil.Popen(
        [TREETRIAL, "run", "s.yaml", "--cores", "2"],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    sizes = {}
    while run.poll() is None:
        try:
            sizes[time.time()] = (
                sum(each.memory_info().rss for each in [run, *run.children()]) / 2**30
            )
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.1)
    assert run.returncode == 0, run.stderr.read().decode()
    return pd.Series(sizes)


def trial(name: str, work: Path) -> list[str]:
    case, _, rows = name.partition(":")
    shutil.rmtree(folder := work / f"{case}_{rows}", ignore_errors=True)
    folder.mkdir(parents=True)
    making, memory = prepare(case, int(rows), folder), watch(folder)
    running = pd.DataFrame(0, memory.index, list(STAGES))
    for log in folder.glob("results/s/logs/*.log"):
        end = log.stat().st_mtime
        seconds = float(re.findall(r"Finished in (\S+) s", log.read_text())[0])
        stage = next(stage for stage, jobs in STAGES.items() if re.match(jobs, log.stem))
        running.loc[end - seconds : end, stage] += 1
    steps, total = np.gradient(memory.index), np.ptp(memory.index)
    spent = running.div(running.sum(axis=1), axis=0).mul(steps, axis=0).sum()
    stages = [f"{spent[each]:.0f} s, {memory[running[each] > 0].max():.1f}" for each in STAGES]
    return [
        case,
        f"{int(rows):,}",
        f"{making:.1f}",
        f"{total:.0f}",
        f"{memory.max():.1f}",
        *stages,
        f"{1 - spent['fitting'] / total:.0%}",
    ]


if __name__ == "__main__":
    print("| Table | Rows | Generating | Seconds | GB | " + " | ".join(STAGES) + " | Not fitting |")
    for name in sys.argv[2:] or USUAL:
        print("| " + " | ".join(trial(name, Path(sys.argv[1]))) + " |", flush=True)
