"""A process that runs one job after another, so that libraries are imported only once.

It reads a job as a line of JSON, and answers with a line: null, or why the job failed.
"""

import json
import os
import runpy
import signal
import sys
import time
import traceback
from pathlib import Path

from treetrial.errors import InputError
from treetrial.pipeline.home import SCRIPTS
from treetrial.pipeline.job import Job


def run(job: Job) -> str | None:
    started = time.perf_counter()
    print(json.dumps(job.inputs, indent=2, ensure_ascii=False))
    try:
        runpy.run_path(str(SCRIPTS / f"{job.ticket['script']}.py"))["main"](job)
    except InputError as error:
        print(error)
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}\nThe details are in {Path(job.log).resolve()}"
    print(f"Finished in {time.perf_counter() - started:.2f} s")
    return None


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    for line in sys.stdin:
        job = Job(**json.loads(line))
        # Redirecting the descriptors also catches what compiled libraries print.
        with Path(job.log).open("w") as log:
            os.dup2(log.fileno(), sys.stdout.fileno())
            os.dup2(log.fileno(), sys.stderr.fileno())
        print(json.dumps(run(job)), file=answers, flush=True)


if __name__ == "__main__":
    serve()
