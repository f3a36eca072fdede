"""What does each model cost? These figures vary from run to run, so they live apart from the rest."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from treetrial.features.dataset import Rows
from treetrial.models.base import Model, ModelConfig, make_model
from treetrial.models.registry import modules_of

BATCH_ROWS = 2000
COLUMNS = ["fit_seconds", "batch_us_per_row", "one_row_ms", "peak_memory_mb", "model_kb"]


def import_model(config: ModelConfig) -> None:
    """Import all that fitting this model will, since that is no part of its cost."""
    for module in modules_of(config.name):
        import_module(module)
    make_model(config)


def _timing_compiler(seconds: list[float]) -> AbstractContextManager[object]:
    """Numba holds one lock while it compiles a kernel, or loads one that it compiled before."""
    event = sys.modules.get("numba.core.event")
    return event.install_timer("numba:compiler_lock", seconds.append) if event else nullcontext()


@contextmanager
def timed(costs: dict[str, float]) -> Iterator[None]:
    """Record the block's time, less any compiling, and how far it raises the process's memory."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            sizes.append(process.memory_info().rss)

    watcher, compiling = threading.Thread(target=watch, daemon=True), list[float]()
    try:
        watcher.start()
        with _timing_compiler(compiling):
            started = time.perf_counter()
            yield
            elapsed = time.perf_counter() - started
    finally:
        done.set()
    watcher.join()
    costs["fit_seconds"] = elapsed - sum(compiling)
    costs["peak_memory_mb"] = (max(*sizes, process.memory_info().rss) - sizes[0]) / 2**20


def serving_costs(model: Model, rows: Rows, saved: Path) -> dict[str, float]:
    def seconds(count: int) -> float:
        batch, started = rows.take(np.arange(count)), time.perf_counter()
        model.predict(batch)
        return time.perf_counter() - started

    count = min(BATCH_ROWS, len(rows.target))
    return {
        "batch_us_per_row": seconds(count) / count * 1e6,
        "one_row_ms": min(seconds(1), seconds(1)) * 1e3,
        "model_kb": sum(file.stat().st_size for file in saved.rglob("*") if file.is_file()) / 2**10,
    }


def costs_table(measured: dict[str, dict[str, float]], weights: pd.DataFrame) -> pd.DataFrame:
    """A combination costs what its members do together."""
    succeeded = {name: each for name, each in measured.items() if "failure" not in each}
    table = pd.DataFrame(succeeded).T[COLUMNS]
    for name, members in weights.groupby("model", sort=False)["member"]:
        parts = table.loc[members]
        table.loc[name] = parts.sum().mask(table.columns == "peak_memory_mb", parts.max())
    return table.round(3).rename_axis("model").reset_index()
