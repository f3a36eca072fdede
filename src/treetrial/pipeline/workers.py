"""Hands each job to an idle worker, starting one when all are busy."""

import os
import pickle
import signal
import subprocess
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import snakemake

from treetrial.declarations import SOURCE_ROOT
from treetrial.pipeline.failures import Failure

INTERRUPTED = Failure("the run was interrupted")
MOST_IDLE_BYTES = 900 << 20
# BLAS sums depend on its thread count; models are told theirs explicitly.
ENVIRONMENT = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "PYTHONUTF8"], "1"
)
# Unlike Arrow's own allocator, the system's hands large blocks back at once.
ENVIRONMENT["ARROW_DEFAULT_MEMORY_POOL"] = "system"
ENVIRONMENT["PYTHONIOENCODING"] = "utf-8:backslashreplace"
# A conda environment holds neither treetrial nor Snakemake, so it finds them where this process did.
FOLDERS = [str(SOURCE_ROOT), str(Path(snakemake.__file__).parents[1])]
SERVE = f"import sys; sys.path += {FOLDERS!a}; from treetrial.pipeline.worker import serve; serve()"


class Workers:
    def __init__(self, cores: int = 1) -> None:
        # Arrow and OpenMP would otherwise start a thread for each of the machine's cores.
        self._environment = {"OMP_NUM_THREADS": str(cores), **os.environ, **ENVIRONMENT}
        self._idle = defaultdict[Path, list[subprocess.Popen[bytes]]](list)  # by interpreter

    def run(self, script: Path | Failure, job: Any, python: Path) -> Failure | None:
        """None, or why the job failed. Safe to call from several threads."""
        worker = self._acquire(python)
        assert worker.stdin and worker.stdout
        try:
            pickle.dump((script, job), worker.stdin)
            worker.stdin.flush()
            failure = pickle.load(worker.stdout)
        except EOFError, BrokenPipeError:
            if worker.wait() == -signal.SIGINT:
                return INTERRUPTED
            crash = f"a job was killed or crashed (status {worker.wait()})"
            return Failure(f"{crash}; it may have run out of memory", job.log[0])
        # A process rarely hands memory back, so one that has grown large makes way for a new one.
        if psutil.Process(worker.pid).memory_info().rss > MOST_IDLE_BYTES:
            _terminate(worker)
        else:
            self._idle[python].append(worker)
        return failure

    def _acquire(self, python: Path) -> subprocess.Popen[bytes]:
        with suppress(IndexError):
            # The last one used has the most libraries loaded. One may have been killed while idle.
            while (worker := self._idle[python].pop()).poll() is not None:
                pass
            return worker
        # -P keeps the user's files from shadowing modules; -u keeps logs current.
        command, pipe = [str(python), "-P", "-u", "-c", SERVE], subprocess.PIPE
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=self._environment)

    def close(self) -> None:
        for idle in self._idle.values():
            while idle:
                _terminate(idle.pop())


def _terminate(worker: subprocess.Popen[bytes]) -> None:
    worker.terminate()
    worker.communicate()
