"""Threads that run one kernel together, each on its own share of the work.

Growing a tree needs the threads to meet after every split, some microseconds apart. Waking a
sleeping thread takes longer than that, so they stay inside the kernel and meet at a counter.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from treetrial.arrays import Ints
from treetrial.trees.compiling import helper, inlined
from treetrial.trees.machine import atomic_increment, atomic_read, yield_processor

CALLED_OFF = 1 << 60
PATIENT_SPINS = 2000


class Member(NamedTuple):
    rank: int
    size: int
    arrivals: Ints


@cache
def _cores() -> int:
    from joblib import cpu_count

    return cpu_count()


def thread_count(n_jobs: int | None) -> int:
    """None or -1 means every core, and -2 all but one."""
    wanted = n_jobs or -1
    return wanted if wanted > 0 else max(1, _cores() + 1 + wanted)


class Team:
    def __init__(self, size: int) -> None:
        self.size = size
        self._pool = ThreadPoolExecutor(size) if size > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Independent tasks, with their results in order."""
        return list(self._pool.map(function, items) if self._pool else map(function, items))

    def together(self, kernel: Callable[..., Any], arguments: list[tuple[Any, ...]]) -> Any:
        """Run `kernel(member, *each)` once for each tuple, and return the first one's result."""
        size, arrivals = len(arguments), np.zeros(1, np.int64)

        def run(rank: int) -> Any:
            try:
                return kernel(Member(rank, size, arrivals), *arguments[rank])
            except BaseException:
                arrivals[0] = CALLED_OFF
                raise

        try:
            others = [self._pool.submit(run, rank) for rank in range(1, size) if self._pool]
            result = run(0)
        except BaseException:
            arrivals[0] = CALLED_OFF
            raise
        for other in others:
            other.result()
        return result


ALONE = Team(1)


@helper
def meet(member: Member) -> bool:
    """Wait for the others. False if one never entered the kernel, which a first meeting checks."""
    if member.size == 1:
        return True
    everyone = (atomic_increment(member.arrivals, 0) // member.size + 1) * member.size
    spins = 0
    while atomic_read(member.arrivals, 0) < min(everyone, CALLED_OFF):
        spins += 1
        if spins > PATIENT_SPINS:
            yield_processor()
    return atomic_read(member.arrivals, 0) < CALLED_OFF


@inlined
def share(member: Member, count: int) -> tuple[int, int]:
    """This member's range of `count` things."""
    return count * member.rank // member.size, count * (member.rank + 1) // member.size
