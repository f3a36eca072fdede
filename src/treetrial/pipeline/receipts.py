"""What became of each job. Snakemake trusts any file that exists, even a truncated one.

A job that succeeds leaves a receipt beside its ticket, with a digest of every file that it wrote. One
that fails leaves its message.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from treetrial.digests import file_digest
from treetrial.files import read_json, write_json
from treetrial.pipeline.failures import Failure


def _receipt(ticket: Path) -> Path:
    return ticket.with_suffix(".receipt")


def _failure(ticket: Path) -> Path:
    return ticket.with_suffix(".failure")


def forget(ticket: Path) -> None:
    _receipt(ticket).unlink(missing_ok=True)
    _failure(ticket).unlink(missing_ok=True)


def record_success(ticket: Path, outputs: Iterable[str]) -> None:
    paths = (path for each in map(Path, outputs) for path in (each, *each.rglob("*")))
    write_json({str(path): file_digest(path) for path in paths if path.is_file()}, _receipt(ticket))


def record_failure(ticket: Path, failure: Failure) -> None:
    write_json(vars(failure), _failure(ticket))


def is_intact(ticket: Path) -> bool:
    try:
        written = read_json(_receipt(ticket))
        return all(file_digest(Path(path)) == digest for path, digest in written.items())
    except (OSError, json.JSONDecodeError, UnicodeError):
        return False


def failure_since(ticket: Path, nanoseconds: int) -> Failure | None:
    file = _failure(ticket)
    is_new = file.exists() and file.stat().st_mtime_ns >= nanoseconds
    return Failure(**read_json(file)) if is_new else None
