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


def against_rival(ours: str, theirs: str, rival: str, rivals_python: str) -> None:
    """Each program defines `build`. They take turns, and the best time counts."""
    timed = "\nimport timeit; print(min(timeit.repeat(build, number=1, repeat=3)))"
    commands = [sys.executable, "-c", ours + timed], [rivals_python, "-c", theirs + timed]
    turns = [[float(subprocess.check_output(each)) for each in commands] for _ in range(2)]
    own, other = map(min, zip(*turns, strict=True))
    print(f"ours {own:.2f} s, {rival} {other:.2f} s: {other / own:.2f} times as fast")


def quietly(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
