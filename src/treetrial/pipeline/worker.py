"""A process that runs one job after another, so that libraries are imported only once.

It reads a job as a line of JSON, and answers with a line: null, or the fields of a `Failure`.
"""

import json
import os
import resource
import runpy
import signal
import sys
import time
import traceback
from contextlib import nullcontext, suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from treetrial.config.paths import SCRIPTS
from treetrial.errors import InputError
from treetrial.pipeline.failures import Failure
from treetrial.pipeline.job import Job
from treetrial.pipeline.verifying import unchanged


def run(job: Job) -> Failure | None:
    started = time.perf_counter()
    try:
        # Redirecting the descriptors also catches what compiled libraries print.
        with Path(job.log).open("a" if job.failure else "w", encoding="utf-8") as log:
            os.dup2(log.fileno(), sys.stdout.fileno())
            os.dup2(log.fileno(), sys.stderr.fileno())
        print(json.dumps(job.inputs, indent=2, ensure_ascii=False))
        script = "failed" if job.failure else job.ticket["script"]
        file, digest = job.ticket.get("file"), job.ticket.get("data")
        with unchanged(Path(file), digest) if file and digest else nullcontext():
            runpy.run_path(str(SCRIPTS / f"{script}.py"))["main"](job)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(
            f"Finished in {time.perf_counter() - started:.2f} s, in a process of {peak} MB at most"
        )
    except Exception as error:
        with suppress(OSError):
            traceback.print_exc()
        if isinstance(error, InputError):
            return Failure(str(error))
        return Failure(f"{type(error).__name__}: {error}", job.log)
    return None


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    answers, jobs = os.fdopen(os.dup(sys.stdout.fileno()), "w"), SimpleQueue[Job]()

    def listen() -> None:
        for line in sys.stdin:
            jobs.put(Job(**json.loads(line)))
        # The run has died. To work on would be to race the next one.
        os._exit(1)

    Thread(target=listen, daemon=True).start()
    while True:
        print(json.dumps(run(jobs.get()), default=vars), file=answers, flush=True)


if __name__ == "__main__":
    serve()
