"""Threads that run one kernel together, each on its own share of the work.

Growing a tree needs a barrier after every split, some microseconds apart. Waking a sleeping thread
takes longer than that, so threads spin on a counter, and spin for a moment between kernels too
before they sleep. Such a kernel opens with `begin` and closes with `finish`.
"""

from collections.abc import Callable, Iterable
from functools import cache
from queue import SimpleQueue
from threading import Thread
from typing import Any, NamedTuple, Self

import numpy as np

from treetrial.arrays import Ints
from treetrial.compiling import helper, inlined, kernel
from treetrial.threads import map_in_threads, stop_if_interrupted
from treetrial.trees.runtime.intrinsics import atomic_increment, atomic_read, yield_processor

# Counters, a cache line apart: arrivals at barriers, kernels begun, and threads that are done.
ARRIVED, BEGUN, DONE = 0, 16, 32
CANCELLED = 1 << 60
SPINS_BEFORE_YIELD = 2000
SPINS_BEFORE_SLEEP = SPINS_BEFORE_YIELD + 2000


class Worker(NamedTuple):
    rank: int
    size: int
    counters: Ints


@cache
def _cores() -> int:
    from joblib import cpu_count

    return cpu_count()


def thread_count(n_jobs: int | None) -> int:
    """None or -1 means every core, and -2 all but one."""
    wanted = int(n_jobs or -1)
    return wanted if wanted > 0 else max(1, _cores() + 1 + wanted)


class ThreadPool:
    def __init__(self, size: int) -> None:
        self.size = size
        self._threads: list[tuple[Thread, SimpleQueue[Any]]] = []
        self._counters = np.zeros(48, np.int64)
        self._failure: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._counters[:] = CANCELLED
        for _thread, tasks in self._threads:
            tasks.put(None)
        for thread, _tasks in self._threads:
            if thread.is_alive():
                thread.join()

    def map[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Independent tasks, with their results in order."""
        return map_in_threads(function, items, self.size)

    def run(self, kernel: Callable[..., Any], arguments: list[tuple[Any, ...]]) -> Any:
        """Run `kernel(worker, *each)` once for each tuple, and return the first one's result."""
        stop_if_interrupted()
        size = len(arguments)
        if size > 1:
            while len(self._threads) < size - 1:
                self._start_thread()
            self._counters[ARRIVED] = self._counters[DONE] = 0
            for rank in range(1, size):
                worker = Worker(rank, size, self._counters)
                self._threads[rank - 1][1].put((kernel, worker, *arguments[rank]))
        result = kernel(Worker(0, size, self._counters), *arguments[0])
        if self._failure:
            raise self._failure
        return result

    def _start_thread(self) -> None:
        tasks: SimpleQueue[Any] = SimpleQueue()
        thread = Thread(target=self._work, args=[tasks], daemon=True)
        # The thread is listed before it starts, so that it is stopped even if Ctrl-C comes in between.
        self._threads.append((thread, tasks))
        thread.start()

    def _work(self, tasks: SimpleQueue[Any]) -> None:
        try:
            while task := tasks.get():
                task[0](*task[1:])
                _spin_until_next(self._counters)
        except BaseException as failure:
            self._failure = failure
            self._counters[:] = CANCELLED


SERIAL = ThreadPool(1)


@helper
def _wait(counters: Ints, counter: int, goal: int, max_spins: int) -> None:
    spins = 0
    while atomic_read(counters, counter) < min(goal, CANCELLED) and spins < max_spins:
        spins += 1
        if spins > SPINS_BEFORE_YIELD:
            yield_processor()


@kernel
def _spin_until_next(counters: Ints) -> None:
    begun = atomic_read(counters, BEGUN)
    atomic_increment(counters, DONE)
    _wait(counters, BEGUN, begun + 1, SPINS_BEFORE_SLEEP)


@helper
def barrier(worker: Worker) -> None:
    """Wait until every worker has come this far."""
    if worker.size > 1:
        everyone = (atomic_increment(worker.counters, ARRIVED) // worker.size + 1) * worker.size
        _wait(worker.counters, ARRIVED, everyone, CANCELLED)


@helper
def begin(worker: Worker) -> bool:
    """False if a worker failed before it reached the kernel, which must then return at once."""
    if worker.rank == 0 and worker.size > 1:
        atomic_increment(worker.counters, BEGUN)
    barrier(worker)
    return atomic_read(worker.counters, ARRIVED) < CANCELLED


@helper
def finish(worker: Worker) -> None:
    """The calling thread returns last, so that no other has to sleep while it waits for the GIL."""
    if worker.rank == 0:
        _wait(worker.counters, DONE, worker.size - 1, CANCELLED)


@inlined
def work_range(worker: Worker, count: int) -> tuple[int, int]:
    """This worker's range of `count` things."""
    return count * worker.rank // worker.size, count * (worker.rank + 1) // worker.size
