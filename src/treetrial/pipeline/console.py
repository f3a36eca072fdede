"""What a run prints: progress in place of Snakemake's job log, and a closing message."""

import logging
import sys
from pathlib import Path
from typing import Any, NoReturn

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent


def show_only_progress() -> None:
    logger.addFilter(_progress_only)


def _progress_only(record: logging.LogRecord) -> bool:
    fields = vars(record)
    if fields.get("event") == LogEvent.PROGRESS:
        done, total = fields["done"], fields["total"]
        if sys.stderr.isatty():
            print(f"\r{done} of {total} jobs done", end="\n" * (done == total), file=sys.stderr)
        elif 10 * done // total > 10 * (done - 1) // total:
            print(f"{done} of {total} jobs done", file=sys.stderr)
    return record.levelno >= logging.WARNING or record.getMessage().startswith("Nothing to be done")


def hide_failure_echoes() -> None:
    """Snakemake would wrap the closing message in a traceback, and repeat it."""
    logger.addFilter(lambda record: record.levelno < logging.ERROR)


def print_error(message: object) -> None:
    print(f"\ntreetrial: error: {message}", file=sys.stderr)


def stop(error: object) -> NoReturn:
    print_error(error)
    sys.exit(1)


def print_unpublished(folder: Path, has_served: bool) -> None:
    serving = "keeps serving the last complete run" if has_served else "has no model to serve"
    print(f"{folder.parent.name}: this run is not complete, so predict {serving}.")


def print_results(jobs: list[Any]) -> None:
    """The headline of each of these finished jobs, and then where their reports are."""
    jobs = sorted(jobs, key=lambda job: (not job.wildcards, str(job.output)))
    for job in jobs:
        if not job.output:
            # Its verdict is the last line that its script logged.
            print(Path(job.log[0]).read_text("utf-8").splitlines()[-2])
        elif (headline := job.output.get("headline")) and Path(headline).exists():
            where = Path(job.output.get("claims") or Path(job.output.summary).parent)
            print(f"\n{Path(headline).read_text('utf-8')}\nFiles: {where.resolve()}")
    for page in sorted(Path(job.output.page) for job in jobs if job.output.get("page")):
        if page.exists():
            print(f"Report: {page.absolute()}")
