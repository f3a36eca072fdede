"""What a run prints: progress in place of Snakemake's job log, and a closing message."""

import logging
import sys
from pathlib import Path

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent


def show_only_progress() -> None:
    logger.addFilter(_progress_only)


def _progress_only(record: logging.LogRecord) -> bool:
    facts = vars(record)
    if facts.get("event") == LogEvent.PROGRESS:
        done, total = facts["done"], facts["total"]
        if sys.stderr.isatty():
            print(f"\r{done} of {total} jobs done", end="\n" * (done == total), file=sys.stderr)
        elif 10 * done // total > 10 * (done - 1) // total:
            print(f"{done} of {total} jobs done", file=sys.stderr)
    return record.levelno >= logging.WARNING or record.getMessage().startswith("Nothing to be done")


def hide_failure_echoes() -> None:
    """Snakemake would wrap the closing message in a traceback, and repeat it."""
    logger.addFilter(_not_an_error)


def _not_an_error(record: logging.LogRecord) -> bool:
    return record.levelno < logging.ERROR


def print_error(message: object) -> None:
    print(f"\ntreetrial: error: {message}", file=sys.stderr)


def print_unpublished(study: str, has_served: bool) -> None:
    serving = "keeps serving the last complete run" if has_served else "has no model to serve"
    print(f"{study}: this run is not complete, so predict {serving}.")


def print_headline(headline: Path, folder: Path) -> None:
    print(f"\n{headline.read_text(encoding='utf-8')}\nFiles: {folder.resolve()}")
