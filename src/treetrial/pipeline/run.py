"""One invocation of Snakemake: the few calls that the rule files make."""

import atexit
import fcntl
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from treetrial.errors import InputError
from treetrial.pipeline import console, tickets
from treetrial.pipeline.job import Job
from treetrial.pipeline.plan import Plan
from treetrial.pipeline.workers import Workers


class Run:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._workflow, self._directory = workflow, Path.cwd()
        self._workers = Workers()
        self._failures: list[str] = []
        try:
            if workflow.is_main_process:
                self._lock()
            self.plan = Plan(config)
        except InputError as error:
            console.print_error(error)
            sys.exit(1)
        # Snakemake's own handlers do not fire when there is nothing to do.
        atexit.register(self._close)

    def _lock(self) -> None:
        """The system releases this lock however the process ends, so none is ever left behind."""
        tickets.FOLDER.mkdir(parents=True, exist_ok=True)
        self._lock_file = (tickets.FOLDER / ".lock").open("w")
        try:
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is using {self._directory}") from None

    def ticket(self, make: Callable[..., tickets.Ticket]) -> Callable[[Any], str]:
        """An input function that keeps a job's ticket up to date."""
        write = self._workflow.is_main_process
        return lambda wildcards: tickets.issue(make, self.plan, dict(wildcards.items()), write)

    def job(self, inputs: Any, outputs: Any, log: Any, threads: int = 1) -> None:
        """Run the script that the job's ticket names."""
        named = {
            name: str(path) if isinstance(path, str) else [str(each) for each in path]
            for name, path in inputs.items()
        }
        job = Job(named, {name: str(path) for name, path in outputs.items()}, str(log), threads)
        if failure := self._workers.run(job):
            self._failures.append(failure)
            console.hide_failure_echoes()
            raise InputError(failure)

    def _close(self) -> None:
        self._workers.close()
        dag = self._workflow.dag
        if dag is not None and self._workflow.is_main_process and not self._workflow.dryrun:
            current = [job for job in dag.jobs if dag.finished(job) or not dag.needrun(job)]
            outputs = [
                job.output
                for job in sorted(current, key=lambda job: (not job.wildcards, str(job.output)))
            ]
            for each in outputs:
                self._announce(each)
            pages = sorted(self._directory / each.page for each in outputs if each.get("page"))
            print(*(f"Report: {page}\n" for page in pages if page.exists()), sep="", end="")
        for failure in dict.fromkeys(self._failures):
            console.print_error(failure)

    def _announce(self, outputs: Any) -> None:
        if (headline := outputs.get("headline")) and (self._directory / headline).exists():
            where = Path(outputs.get("claims") or Path(outputs.summary).parent)
            console.print_headline(self._directory / headline, self._directory / where)
