"""One invocation of Snakemake: the few calls that the rule files make."""

import atexit
import fcntl
import sys
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from treetrial.errors import InputError
from treetrial.models.registry import FALLBACKS
from treetrial.pipeline import console, issuing, receipts, tickets
from treetrial.pipeline.failures import Failure, one_for_each_cause
from treetrial.pipeline.job import Job
from treetrial.pipeline.ownership import served_folder
from treetrial.pipeline.plan import Plan
from treetrial.pipeline.workers import INTERRUPTED, Workers
from treetrial.serving import runs
from treetrial.terminal import escape_unprintable

# A study can do without one of these jobs: unless it is for a baseline that `predict` falls back on.
DISPENSABLE = ("tune", "train", "combine", "explain", "sweep", "audit", "stockouts")
# The output of the job that publishes a study's run.
PUBLISHED = "results/{study}/work/published.json"


class Run:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._workflow, self._directory = workflow, Path.cwd()
        self._workers = Workers(workflow.resource_settings.cores or 1)
        self._is_main = workflow.is_main_process
        self._failures: dict[str, Failure] = {}  # by ticket
        self._serving: dict[str, list[Any]] = {}  # the jobs that each study's served model awaits
        self._issued: set[Path] = set()
        escape_unprintable()
        try:
            if self._is_main:
                self._lock()
            self.plan = Plan(config)
        except (InputError, OSError) as error:
            _stop(error)
        except UnicodeEncodeError as error:
            _stop(f"this locale cannot spell the path {error.object}; set PYTHONUTF8=1")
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

    def start(self, serving_rules: Container[str]) -> None:
        """Mark as unfinished each study that has a job of these rules to do."""
        for job in () if self._workflow.touch else self._workflow.dag.needrun_jobs():
            if job.rule.name in serving_rules and not job.wildcards.get("view"):
                self._serving.setdefault(job.wildcards.study, []).append(job)
        try:
            for study in self._serving:
                # So a later run clears the mark, even if these jobs turn out to change nothing.
                Path(PUBLISHED.format(study=study)).unlink(missing_ok=True)
                runs.mark_unfinished(served_folder(study))
        except OSError as error:
            _stop(error)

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
                # What a job `writes` besides its outputs, Snakemake must never delete.
                written = filter(None, [*job.outputs.values(), job.ticket.get("writes")])
                return receipts.record_success(ticket, written)
            except OSError as error:
                failure = Failure(str(error))
        if failure != INTERRUPTED and self._carries_on(job, failure):
            return None
        console.hide_failure_echoes()
        raise InputError(failure)

    def _carries_on(self, job: Job, failure: Failure) -> bool:
        """Record a failure, and if the study can do without the job, leave empty outputs that say so."""
        script, model = job.ticket["script"], job.ticket.get("model")
        if dispensable := script in DISPENSABLE and model not in FALLBACKS.values():
            failure = replace(failure, job=f"{script} {model or ''}".strip())
        self._failures[job.inputs["ticket"]] = failure
        with suppress(OSError):
            receipts.record_failure(job.input("ticket"), failure)
        return dispensable and not self._workers.run(replace(job, failure=str(failure)))

    def _messages(self, jobs: Iterable[Any]) -> list[str]:
        """Why these jobs failed, in this process or on a cluster."""
        failed = {
            job: failure
            for job in sorted(jobs, key=self._place)
            if (ticket := job.input.get("ticket"))
            and (
                failure := self._failures.get(ticket)
                or receipts.failure_since(self._directory / ticket, self._started)
            )
        }
        # An optional job that was handed the stand-in for a failed one only echoes that failure.
        lost = {path for job in failed for path in job.output}
        return one_for_each_cause(
            failure
            for job, failure in failed.items()
            if not (failure.job and lost.intersection(job.input))
        )

    def _place(self, job: Any) -> tuple[int, str]:
        return list(self._workflow.rules).index(job.rule), str(job.output)

    def finish(self) -> None:
        """A run that had to do without a job has not succeeded."""
        if self._is_main and self._messages(self._workflow.dag.jobs):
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
            self._report_failures(dag.jobs)

    def _report_failures(self, jobs: Iterable[Any]) -> None:
        for study, own in self._serving.items():
            folder = self._directory / served_folder(study)
            if messages := self._messages(own):
                with suppress(OSError):
                    if runs.why_unfinished(folder):
                        runs.mark_unfinished(folder, "; ".join(messages))
                        console.print_unpublished(study, bool(runs.read_manifest(folder)))
        for message in self._messages(jobs):
            console.print_error(message)

    def _announce(self, outputs: Any) -> None:
        if (headline := outputs.get("headline")) and (self._directory / headline).exists():
            where = Path(outputs.get("claims") or Path(outputs.summary).parent)
            console.print_headline(self._directory / headline, self._directory / where)


def _stop(error: object) -> NoReturn:
    console.print_error(error)
    sys.exit(1)
