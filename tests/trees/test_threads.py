"""Wherever Ctrl-C lands, every thread stops."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pytest

from treetrial import learners
from treetrial.threads import map_in_threads

X = np.random.default_rng(0).normal(size=(20_000, 4))


def interrupt_after(monkeypatch, owner, name):
    real = getattr(owner, name)

    def interrupted(*arguments):
        real(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(owner, name, interrupted)


def still_running(before):
    new = set(threading.enumerate()) - before
    for thread in new:
        thread.join(5)
    return [thread for thread in new if thread.is_alive()]


@pytest.mark.parametrize("place", [(ThreadPoolExecutor, "submit"), (threading.Thread, "start")])
def test_no_more_tasks_are_taken(place, monkeypatch):
    before, done = set(threading.enumerate()), []
    interrupt_after(monkeypatch, *place)
    with pytest.raises(KeyboardInterrupt):
        map_in_threads(lambda item: done.append(time.sleep(0.01)), range(200), 2)
    assert not still_running(before)
    assert len(done) < 100


@pytest.mark.parametrize("waiting", [False, True])
@pytest.mark.parametrize(
    "name", ["RandomForestClassifier", "HistGBDTClassifier", "AdaBoostClassifier"]
)
def test_a_fit_on_another_thread_is_abandoned(name, waiting, monkeypatch):
    model, begun = getattr(learners, name)(n_estimators=3000, n_jobs=1), threading.Event()

    def interrupt(*_):
        time.sleep(0.05)
        raise KeyboardInterrupt

    def task(_):
        if threading.current_thread() is not threading.main_thread():
            begun.set()
            model.fit(X, X[:, 0] * X[:, 1] + X[:, 2] > 0)
        elif begun.wait(5) and not waiting:
            interrupt()

    monkeypatch.setattr(Future, "result", interrupt)
    with pytest.raises(KeyboardInterrupt):
        map_in_threads(task, range(2), 2)
    assert begun.is_set()
    assert not hasattr(model, "trees_")


def test_a_worker_that_has_only_just_started_is_stopped(monkeypatch):
    before = set(threading.enumerate())
    monkeypatch.setattr(
        "treetrial.trees.runtime.thread_pool.ThreadPool.map",
        lambda _, task, items: [*map(task, items)],
    )
    interrupt_after(monkeypatch, threading.Thread, "start")
    with pytest.raises(KeyboardInterrupt):
        learners.HistGBDTRegressor(n_jobs=2).fit(X, X[:, 0])
    assert not still_running(before)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_failure_that_is_raised_is_the_first_in_order(threads):
    def fail(item):
        time.sleep(0.05 * (item == 0))
        raise ValueError(item)

    with pytest.raises(ValueError, match="0"):
        map_in_threads(fail, range(5), threads)
