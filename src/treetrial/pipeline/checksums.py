"""What became of each job: the checksums of the files that it wrote, or why it failed.

A job is known by its log, which no other job shares.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from treetrial.digests import file_digest, value_digest
from treetrial.files import read_json, write_json
from treetrial.pipeline.failures import Failure

FOLDER = Path(".snakemake/checksums")


def _file(log: str) -> Path:
    return FOLDER / f"{value_digest(log)}.json"


def _read(log: str) -> dict[str, Any]:
    try:
        return read_json(_file(log))
    except OSError, ValueError:
        return {}


def forget(log: str) -> None:
    _file(log).unlink(missing_ok=True)


def record(log: str, written: Iterable[str]) -> None:
    """What is missing, as after `--touch`, gets a checksum that nothing will match."""
    found = [path for each in map(Path, written) for path in (each, *each.rglob("*"))]
    checksums = {str(p): file_digest(p) if p.exists() else "" for p in found if not p.is_dir()}
    write_json({"checksums": checksums}, _file(log))


def match(log: str) -> bool:
    try:
        return all(file_digest(Path(path)) == own for path, own in _read(log)["checksums"].items())
    except OSError, KeyError:
        return False


def record_failure(log: str, failure: Failure) -> None:
    write_json({"failure": vars(failure)}, _file(log))


def failure(log: str) -> Failure | None:
    return Failure(**fields) if (fields := _read(log).get("failure")) else None
