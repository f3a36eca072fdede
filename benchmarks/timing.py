"""Timing several things side by side."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

TREETRIAL = Path(sys.executable).with_name("treetrial")


def side_by_side(tasks: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Median seconds. The tasks take turns, so that a slow spell hurts them all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in tasks}
    for _ in range(repeats):
        for name, task in tasks.items():
            started = time.perf_counter()
            task()
            seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(times) for name, times in seconds.items()}


def quietly(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
