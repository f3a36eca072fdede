"""How kernels are compiled and cached.

A `kernel` is called from Python. A `helper` is plain Python that is compiled into each kernel that
calls it. Neither allocates: every array comes from the caller, so Numba's reference counting, which
threads would fight over, is switched off.
"""

import fcntl
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable
from platformdirs import user_cache_path

from treetrial.digests import file_digest, import_closure, value_digest

# "contract" allows fused multiply-add, and none of fast-math's reordering.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract"}}
CACHE_ROOT = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("treetrial")
TREES = Path(__file__).with_name("trees")
_source_digest = cache(file_digest)


@cache
def cache_folder(file: Path) -> Path:
    """Named after all the source that this file's kernels can use, since Numba watches only the file.

    Under trees/ that is all of trees/. Elsewhere it is the file's folder and whatever the file imports.
    """
    if file.is_relative_to(TREES):
        sources = {*TREES.rglob("*.py"), Path(__file__)}
    else:
        sources = {*file.parent.glob("*.py"), *import_closure([file])}
    return Path(CACHE_ROOT, value_digest(sorted(map(_source_digest, sources)))[:16])


def kernel[F: Callable[..., Any]](function: F) -> F:
    folder, usual = cache_folder(Path(function.__code__.co_filename)), numba.config.CACHE_DIR
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        cached = False
    else:
        cached = os.access(folder, os.W_OK)
    numba.config.CACHE_DIR = str(folder)
    try:
        compiled = numba.njit(cache=cached, nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = usual
    if cached and compiled is not function:
        lock = folder / f"{function.__qualname__}.lock"
        compiled.compile = _one_at_a_time(compiled.compile, lock)
    return compiled


def _one_at_a_time(compile_: Callable[..., Any], lock: Path) -> Callable[..., Any]:
    """A second process waits for the first and loads its work, instead of racing it."""

    def locked(signature: Any) -> Any:
        notice = event.install_listener("numba:compile", _NOTICE)
        with global_compiler_lock, notice, lock.open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            return compile_(signature)

    return locked


class _Notice(event.Listener):
    shown = False

    def on_start(self, _: Any) -> None:
        if not self.shown:
            self.shown = True
            print(
                f"treetrial: compiling kernels for this machine. It happens once, takes some "
                f"seconds, and is kept in {CACHE_ROOT}",
                file=sys.stderr,
            )

    def on_end(self, _: Any) -> None:
        pass


_NOTICE = _Notice()


def helper[F: Callable[..., Any]](function: F) -> F:
    return register_jitable(**OPTIONS)(function)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A helper that must be inlined into its caller's loop for that loop to be vectorised."""
    return register_jitable(forceinline=True, **OPTIONS)(function)


def reduction[F: Callable[..., Any]](function: F) -> F:
    """A helper whose sum or maximum may be taken in vector lanes. It must see no NaN."""
    return register_jitable(**OPTIONS | {"fastmath": {"reassoc", "nnan", "nsz"}})(function)
