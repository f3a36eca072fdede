"""One invocation of Snakemake: the few calls that the rule files make."""

import atexit
import fcntl
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from treetrial.catalog import FALLBACKS
from treetrial.errors import InputError
from treetrial.pipeline import console, issuing, receipts, tickets
from treetrial.pipeline.job import Job
from treetrial.pipeline.plan import Plan
from treetrial.pipeline.workers import INTERRUPTED, Workers

# A study can do without one of these jobs: unless it is for a baseline that `predict` falls back on.
DISPENSABLE = ("tune", "train", "combine", "explain", "sweep", "audit", "stockouts")


class Run:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._workflow, self._directory = workflow, Path.cwd()
        self._workers, self._is_main = Workers(), workflow.is_main_process
        self._failures: list[str] = []
        self._issued: set[Path] = set()
        try:
            if self._is_main:
                self._lock()
            self.plan = Plan(config)
        except (InputError, OSError) as error:
            _stop(error)
        # Snakemake's own handlers do not fire when there is nothing to do.
        atexit.register(self._close)

    def _lock(self) -> None:
        """The system releases this lock however the process ends, so none is ever left behind."""
        issuing.FOLDER.mkdir(parents=True, exist_ok=True)
        self._lock_file = (lock := issuing.FOLDER / ".lock").open("a")
        try:
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is using {self._directory}") from None
        # By the file system's clock, which on a cluster is the only one that all nodes share.
        lock.touch()
        self._started = lock.stat().st_mtime_ns

    def ticket(self, make: Callable[..., tickets.Ticket]) -> Callable[[Any], str]:
        """An input function that keeps a job's ticket up to date."""

        def path_of(wildcards: Any) -> str:
            path = issuing.path_of(make, given := dict(wildcards.items()))
            if self._is_main and path not in self._issued:
                self._issued.add(path)
                try:
                    issuing.issue(make(self.plan, **given), path)
                except OSError as error:
                    _stop(error)
            return str(path)

        return path_of

    def job(self, inputs: Any, outputs: Any, log: Any, threads: int = 1) -> None:
        """Run the script that the job's ticket names."""
        named = {
            name: str(path) if isinstance(path, str) else [str(each) for each in path]
            for name, path in inputs.items()
        }
        job = Job(named, {name: str(path) for name, path in outputs.items()}, str(log), threads)
        receipts.forget(ticket := job.input("ticket"))
        if not (failure := self._workers.run(job)):
            try:
                return receipts.record_success(ticket, job.outputs.values())
            except OSError as error:
                failure = str(error)
        if failure != INTERRUPTED and self._carries_on(job, failure):
            return None
        console.hide_failure_echoes()
        raise InputError(failure)

    def _carries_on(self, job: Job, failure: str) -> bool:
        """Record a failure, and if the study can do without the job, leave empty outputs that say so."""
        script, model = job.ticket["script"], job.ticket.get("model")
        if dispensable := script in DISPENSABLE and model not in FALLBACKS.values():
            failure = f"{script} {model or ''}".strip() + f" failed: {failure}"
        self._failures.append(failure)
        with suppress(OSError):
            receipts.record_failure(job.input("ticket"), failure)
        return dispensable and not self._workers.run(replace(job, failure=failure))

    @property
    def failures(self) -> list[str]:
        """Those of this process, and those that jobs on a cluster left."""
        left = (
            receipts.failure_since(self._directory / path, self._started)
            for path in sorted(self._issued)
        )
        return list(dict.fromkeys([*self._failures, *filter(None, left)]))

    def finish(self) -> None:
        """A run that had to do without a job has not succeeded."""
        if self._is_main and self.failures:
            sys.exit(1)

    def _close(self) -> None:
        self._workers.close()
        dag = self._workflow.dag
        if dag is not None and self._is_main and not self._workflow.dryrun:
            current = [job for job in dag.jobs if dag.finished(job) or not dag.needrun(job)]
            outputs = [
                job.output
                for job in sorted(current, key=lambda job: (not job.wildcards, str(job.output)))
            ]
            for each in outputs:
                self._announce(each)
            pages = sorted(self._directory / each.page for each in outputs if each.get("page"))
            print(*(f"Report: {page}\n" for page in pages if page.exists()), sep="", end="")
        for failure in self.failures:
            console.print_error(failure)

    def _announce(self, outputs: Any) -> None:
        if (headline := outputs.get("headline")) and (self._directory / headline).exists():
            where = Path(outputs.get("claims") or Path(outputs.summary).parent)
            console.print_headline(self._directory / headline, self._directory / where)


def _stop(error: Exception) -> NoReturn:
    console.print_error(error)
    sys.exit(1)
