"""Independent tasks on several threads, all of which stop at Ctrl-C.

Python interrupts only the main thread, so long loops call `stop_if_interrupted` as they go.
"""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from threading import Event

# One for each of the maps that this thread works for: a task may itself map.
_interrupts: ContextVar[tuple[Event, ...]] = ContextVar("interrupts", default=())


def stop_if_interrupted() -> None:
    if any(map(Event.is_set, _interrupts.get())):
        raise CancelledError


def map_in_threads[T, R](function: Callable[[T], R], items: Iterable[T], threads: int) -> list[R]:
    """The results in order, or the first task's failure. The calling thread is one of `threads`."""
    items = list(items)
    waiting, results, failures = enumerate(items), dict[int, R](), dict[int, Exception]()

    def work() -> None:
        for at, item in waiting:
            try:
                stop_if_interrupted()
                results[at] = function(item)
            except Exception as failure:
                failures[at] = failure
                deque(waiting, maxlen=0)  # No thread takes another task.

    if (others := min(threads, len(items)) - 1) > 0:
        _run_with_others(work, others)
    else:
        work()
    if failures:
        raise failures[min(failures)]
    return [results[at] for at in range(len(items))]


def _run_with_others(work: Callable[[], None], others: int) -> None:
    interrupt = Event()
    watched = (*_interrupts.get(), interrupt)
    with ThreadPoolExecutor(others, initializer=_interrupts.set, initargs=(watched,)) as pool:
        try:
            futures = [pool.submit(work) for _ in range(others)]
            work()
            for each in futures:
                each.result()
        finally:
            interrupt.set()
