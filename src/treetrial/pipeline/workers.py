"""Hands each job to an idle worker, starting one when all are busy."""

import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from treetrial.pipeline.job import Job

# BLAS sums depend on its thread count; models are told theirs explicitly.
ENVIRONMENT = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "PYTHONUTF8"], "1"
)


class Workers:
    def __init__(self) -> None:
        self._idle: list[subprocess.Popen[str]] = []

    def run(self, job: Job) -> str | None:
        """None, or why the job failed. Safe to call from several threads."""
        try:
            # The most recently used worker has the most libraries loaded.
            worker = self._idle.pop()
        except IndexError:
            worker = self._start()
        assert worker.stdin and worker.stdout
        print(json.dumps(asdict(job)), file=worker.stdin, flush=True)
        if not (answer := worker.stdout.readline()):
            return (
                f"a job was killed or crashed (status {worker.wait()}); it may have run out of "
                f"memory. Its log is {Path(job.log).resolve()}"
            )
        self._idle.append(worker)
        return json.loads(answer)

    @staticmethod
    def _start() -> subprocess.Popen[str]:
        # -P keeps the user's files from shadowing modules; -u keeps logs current.
        command = [sys.executable, "-P", "-u", "-m", "treetrial.pipeline.worker"]
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | ENVIRONMENT,
        )

    def close(self) -> None:
        while self._idle:
            worker = self._idle.pop()
            worker.terminate()
            worker.wait()
