"""A process that runs one script after another, so that libraries are imported only once.

It reads a pickled script path and `snakemake` object, and answers with None or a `Failure`.
"""

import os
import pickle
import resource
import runpy
import signal
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

from treetrial.errors import InputError
from treetrial.files import replacing, write_json, write_parquet
from treetrial.pipeline.failures import Failure


def run(script: Path | Failure, job: Any) -> Failure | None:
    """Given a failure in place of a script, write the outputs that stand in for the job's."""
    started = time.perf_counter()
    try:
        # Redirecting the descriptors also catches what compiled libraries print.
        with Path(job.log[0]).open("w" if isinstance(script, Path) else "a") as log:
            os.dup2(log.fileno(), sys.stdout.fileno())
            os.dup2(log.fileno(), sys.stderr.fileno())
        if isinstance(script, Path):
            print(script.name, *job.input, sep="\n  ")
            runpy.run_path(str(script), {"snakemake": job}, "__main__")
        else:
            _stand_in(job.output, {"failure": str(script)})
        seconds, usage = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF)
        print(f"Finished in {seconds:.2f} s, in a process of {usage.ru_maxrss >> 10} MB at most")
    except Exception as error:
        with suppress(OSError):
            traceback.print_exc()
        if isinstance(error, InputError):
            return Failure(str(error))
        return Failure(f"{type(error).__name__}: {error}", job.log[0])
    return None


def _stand_in(outputs: list[str], note: dict[str, str]) -> None:
    import pandas as pd

    for path in map(Path, outputs):
        if path.suffix == ".parquet":
            write_parquet(pd.DataFrame(columns=["condition", "split"]), note, path)
        elif path.suffix == ".json":
            write_json(note, path)
        else:
            with replacing(path) as folder:
                write_json(note, folder / "failure.json")


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    answers, jobs = os.fdopen(os.dup(sys.stdout.fileno()), "wb", 0), SimpleQueue[Any]()

    def listen() -> None:
        try:
            while True:
                jobs.put(pickle.load(sys.stdin.buffer))
        finally:
            # The run has died. To work on would be to race the next one.
            os._exit(1)

    Thread(target=listen, daemon=True).start()
    while True:
        pickle.dump(run(*jobs.get()), answers)
