"""Hands each job to an idle worker, starting one when all are busy."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict

import psutil

from treetrial.pipeline.failures import Failure
from treetrial.pipeline.job import Job

INTERRUPTED = Failure("the run was interrupted")
MOST_IDLE_BYTES = 900 << 20
# BLAS sums depend on its thread count; models are told theirs explicitly.
ENVIRONMENT = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "PYTHONUTF8"], "1"
)
# Unlike Arrow's own allocator, the system's hands large blocks back at once.
ENVIRONMENT["ARROW_DEFAULT_MEMORY_POOL"] = "system"
ENVIRONMENT["PYTHONIOENCODING"] = "utf-8:backslashreplace"


class Workers:
    def __init__(self, cores: int = 1) -> None:
        # Arrow and OpenMP would otherwise start a thread for each of the machine's cores.
        self._environment = {"OMP_NUM_THREADS": str(cores), **os.environ, **ENVIRONMENT}
        self._idle: list[subprocess.Popen[str]] = []

    def run(self, job: Job) -> Failure | None:
        """None, or why the job failed. Safe to call from several threads."""
        worker = self._hire()
        assert worker.stdin and worker.stdout
        print(json.dumps(asdict(job)), file=worker.stdin, flush=True)
        if not (answer := worker.stdout.readline()):
            if worker.wait() == -signal.SIGINT:
                return INTERRUPTED
            crash = f"a job was killed or crashed (status {worker.wait()})"
            return Failure(f"{crash}; it may have run out of memory", job.log)
        # A process rarely hands memory back, so one that has grown large makes way for a new one.
        if psutil.Process(worker.pid).memory_info().rss > MOST_IDLE_BYTES:
            _dismiss(worker)
        else:
            self._idle.append(worker)
        return json.loads(answer, object_hook=lambda fields: Failure(**fields))

    def _hire(self) -> subprocess.Popen[str]:
        with suppress(IndexError):
            # The last one used has the most libraries loaded. One may have been killed while idle.
            while (worker := self._idle.pop()).poll() is not None:
                pass
            return worker
        # -P keeps the user's files from shadowing modules; -u keeps logs current.
        command = [sys.executable, "-P", "-u", "-m", "treetrial.pipeline.worker"]
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=self._environment,
        )

    def close(self) -> None:
        while self._idle:
            _dismiss(self._idle.pop())


def _dismiss(worker: subprocess.Popen[str]) -> None:
    worker.terminate()
    worker.communicate()
