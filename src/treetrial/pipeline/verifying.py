"""A run takes its data's digest as it starts. A job that reads the data later must find the same."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from treetrial.digests import data_digest, data_files
from treetrial.errors import InputError


@contextmanager
def unchanged(data: Path, digest: str | None) -> Iterator[None]:
    """Fail if the data changes during the block, or differs from its digest. Generated data has none."""
    changed = InputError(f"{data} changed during the run. Once it is whole, run the study again")
    if (before := _stamps(data)) is None or (digest and data_digest(data) != digest):
        raise changed
    try:
        yield
    finally:
        # A second digest would miss a change that has been undone.
        if _stamps(data) != before:
            raise changed


@contextmanager
def all_unchanged(data: dict[str, Any]) -> Iterator[Path]:
    """The same for a study's data `file` and its `lookups`. It yields the first."""
    with ExitStack() as stack:
        for file, digest in ({data["file"]: data["digest"]} | data["lookups"]).items():
            stack.enter_context(unchanged(Path(file), digest))
        yield Path(data["file"])


def _stamps(data: Path) -> list[tuple[Path, int, int, int]] | None:
    """Unlike the time of modification, `st_ctime` cannot be set back."""
    try:
        stats = {file: file.stat() for file in data_files(data)}
    except FileNotFoundError:
        return None
    return [(file, each.st_ino, each.st_size, each.st_ctime_ns) for file, each in stats.items()]
