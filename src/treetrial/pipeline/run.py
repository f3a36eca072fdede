"""One execution of the workflow: its lock, its jobs' scripts, and what it says at the end."""

import atexit
import fcntl
import sys
from collections.abc import Iterable
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from treetrial.errors import InputError
from treetrial.pipeline import checksums, console
from treetrial.pipeline.failures import Failure, one_for_each_cause
from treetrial.pipeline.plan import Plan
from treetrial.pipeline.workers import INTERRUPTED, Workers
from treetrial.serving import runs

# A study can do without a job of one of these scripts.
OPTIONAL = ("tune_model", "train_model", "combine_models", "explain_model", "run_experiment")
# A study's served model comes from all its scripts but those whose names start like this.
REPORTING = ("explain_model", "run_experiment", "gather_details", "write_")


def own_jobs(jobs: Iterable[Any]) -> list[Any]:
    """Without the targets, and the jobs of a workflow that uses this one as a module."""
    return [job for job in jobs if job.rule.script and job.params.get("fingerprint")]


def written_by(job: Any) -> list[str]:
    """A served folder is no output, since Snakemake must never delete it."""
    served = job.params.get("served")
    return [*job.output, served["folder"]] if served else job.output


class Run:
    def __init__(self, cores: int) -> None:
        self.has_lock, self._workers = False, Workers(cores)
        self._failures: dict[str, Failure] = {}  # by log, for when the disk is full
        self._serving: dict[Path, list[Any]] = {}  # the jobs that each served folder awaits
        atexit.register(self._workers.close)

    def lock(self) -> None:
        """The system releases this lock however the process ends, so none is ever left behind."""
        try:
            self._lock_file = Path(".snakemake/treetrial.lock").open("a")  # noqa: SIM115
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            console.stop(f"another run is using {Path.cwd()}")
        except OSError as error:
            console.stop(error)
        self.has_lock = True

    def watch(self, dag: Any, touch: bool) -> None:
        self._dag, self._touch, self._jobs = dag, touch, own_jobs(dag.needrun_jobs())
        if not touch:
            atexit.register(self._close, Path.cwd())

    def start(self) -> None:
        """Mark as unfinished each study whose served model awaits a job."""
        for job in [] if self._touch else self._jobs:
            # Any failure that is on record later is then this run's.
            if checksums.failure(job.log[0]):
                checksums.forget(job.log[0])
            in_study = job.wildcards.get("study") and not job.wildcards.get("view")
            if in_study and not Path(job.rule.script).name.startswith(REPORTING):
                self._serving.setdefault(Path(job.log[0]).parents[1] / "models", []).append(job)
        try:
            for folder in self._serving:
                # So a later run clears the mark, even if these jobs turn out to change nothing.
                (folder.parent / "work/published.json").unlink(missing_ok=True)
                runs.mark_unfinished(folder)
        except OSError as error:
            console.stop(error)

    def script(self, script: Path, job: Any, python: Path) -> None:
        """If it fails and the study can do without it, leave empty outputs that say so."""
        checksums.forget(log := job.log[0])
        if not (failure := self._workers.run(script, job, python)):
            try:
                return checksums.record(log, written_by(job))
            except OSError as error:
                failure = Failure(str(error))
        if failure != INTERRUPTED:
            model = job.wildcards.get("model", "")
            if optional := script.stem in OPTIONAL and not Plan.is_fallback(model):
                name = Path(log).stem.removesuffix(f"_{model}")
                failure = replace(failure, job=f"{name} {model}".strip())
            self._failures[log] = failure
            with suppress(OSError):
                checksums.record_failure(log, failure)
            if optional and not self._workers.run(failure, job, python):
                return None
        console.hide_failure_echoes()
        raise InputError(failure)

    def finish(self) -> None:
        """`--touch` accepts files as they are. A run that had to do without a job has failed."""
        if self._touch:
            for job in self._jobs:
                if not checksums.failure(job.log[0]):
                    checksums.record(job.log[0], written_by(job))
        elif self._messages(self._jobs):
            sys.exit(1)

    def _messages(self, jobs: Iterable[Any]) -> list[str]:
        """Why these jobs failed, in this process or on a cluster."""
        rules = list(self._dag.workflow.rules)
        failed = {
            job: failure
            for job in sorted(jobs, key=lambda job: (rules.index(job.rule), str(job.output)))
            if (failure := self._failures.get(job.log[0]) or checksums.failure(job.log[0]))
        }
        # An optional job that was handed the stand-in for a failed one only echoes that failure.
        lost = {path for job in failed for path in job.output}
        return one_for_each_cause(
            failure
            for job, failure in failed.items()
            if not (failure.job and lost.intersection(job.input))
        )

    def _close(self, directory: Path) -> None:
        with chdir(directory):
            console.print_results(own_jobs(filter(self._dag.noneedrun_finished, self._dag.jobs)))
            for folder, jobs in self._serving.items():
                with suppress(OSError):
                    if (messages := self._messages(jobs)) and runs.why_unfinished(folder):
                        runs.mark_unfinished(folder, "; ".join(messages))
                        console.print_unpublished(folder, bool(runs.read_manifest(folder)))
            for message in self._messages(self._jobs):
                console.print_error(message)
