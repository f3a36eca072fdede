"""Threads that run one kernel together, each on its own share of the work.

Growing a tree needs the threads to meet after every split, some microseconds apart. Waking a
sleeping thread takes longer than that, so they meet by watching a counter, and between kernels the
others linger for a moment before they sleep. Such a kernel opens with `begin` and closes with
`finish`.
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

# Counters, a cache line apart: arrivals at meetings, kernels begun, and followers that are done.
ARRIVED, BEGUN, DONE = 0, 16, 32
CALLED_OFF = 1 << 60
PATIENT_SPINS = 2000
LINGERING_SPINS = PATIENT_SPINS + 2000


class Member(NamedTuple):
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


class Team:
    def __init__(self, size: int) -> None:
        self.size = size
        self._followers: list[tuple[Thread, SimpleQueue[Any]]] = []
        self._counters = np.zeros(48, np.int64)
        self._failure: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._counters[:] = CALLED_OFF
        for _thread, tasks in self._followers:
            tasks.put(None)
        for thread, _tasks in self._followers:
            if thread.is_alive():
                thread.join()

    def map[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Independent tasks, with their results in order."""
        return map_in_threads(function, items, self.size)

    def together(self, kernel: Callable[..., Any], arguments: list[tuple[Any, ...]]) -> Any:
        """Run `kernel(member, *each)` once for each tuple, and return the first one's result."""
        stop_if_interrupted()
        size = len(arguments)
        if size > 1:
            while len(self._followers) < size - 1:
                self._recruit()
            self._counters[ARRIVED] = self._counters[DONE] = 0
            for rank in range(1, size):
                member = Member(rank, size, self._counters)
                self._followers[rank - 1][1].put((kernel, member, *arguments[rank]))
        result = kernel(Member(0, size, self._counters), *arguments[0])
        if self._failure:
            raise self._failure
        return result

    def _recruit(self) -> None:
        tasks: SimpleQueue[Any] = SimpleQueue()
        thread = Thread(target=self._follow, args=[tasks], daemon=True)
        # Listed first, it is told to stop even if Ctrl-C lands as it starts.
        self._followers.append((thread, tasks))
        thread.start()

    def _follow(self, tasks: SimpleQueue[Any]) -> None:
        try:
            while task := tasks.get():
                task[0](*task[1:])
                _linger(self._counters)
        except BaseException as failure:
            self._failure = failure
            self._counters[:] = CALLED_OFF


ALONE = Team(1)


@helper
def _wait(counters: Ints, counter: int, goal: int, most_spins: int) -> None:
    spins = 0
    while atomic_read(counters, counter) < min(goal, CALLED_OFF) and spins < most_spins:
        spins += 1
        if spins > PATIENT_SPINS:
            yield_processor()


@kernel
def _linger(counters: Ints) -> None:
    begun = atomic_read(counters, BEGUN)
    atomic_increment(counters, DONE)
    _wait(counters, BEGUN, begun + 1, LINGERING_SPINS)


@helper
def meet(member: Member) -> None:
    """Wait until every member has come this far."""
    if member.size > 1:
        everyone = (atomic_increment(member.counters, ARRIVED) // member.size + 1) * member.size
        _wait(member.counters, ARRIVED, everyone, CALLED_OFF)


@helper
def begin(member: Member) -> bool:
    """False if a member failed before it reached the kernel, which must then return at once."""
    if member.rank == 0 and member.size > 1:
        atomic_increment(member.counters, BEGUN)
    meet(member)
    return atomic_read(member.counters, ARRIVED) < CALLED_OFF


@helper
def finish(member: Member) -> None:
    """The leader leaves last, so that no thread sleeps on Python's lock."""
    if member.rank == 0:
        _wait(member.counters, DONE, member.size - 1, CALLED_OFF)


@inlined
def share(member: Member, count: int) -> tuple[int, int]:
    """This member's range of `count` things."""
    return count * member.rank // member.size, count * (member.rank + 1) // member.size
