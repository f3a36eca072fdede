"""Snakemake deletes a rule's outputs before it runs, whoever wrote them. No user's file may be one."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from treetrial.config.sections import Generated
from treetrial.digests import file_digest
from treetrial.errors import InputError

PIECE = 1 << 24


def protect_inputs(inputs: Iterable[Path], written: Iterable[Path]) -> None:
    """`written` are the files and folders that the run may replace."""
    places = [each.resolve() for each in written]
    for file in map(Path.resolve, inputs):
        if any(file.is_relative_to(place) or place.is_relative_to(file) for place in places):
            raise InputError(
                f"{file} is an input, and lies where this run writes. Move it, or choose another "
                "--directory"
            )


def protect_generated(data: Path, settings: Generated) -> None:
    checksum = data.with_name(f".{data.stem}.sha256")
    if not data.exists():
        return
    intact = checksum.exists() and checksum.read_bytes() == file_digest(data).encode()
    if not (intact or _is_start_of_ours(data, settings)):
        raise InputError(
            f"{data.resolve()} is not as treetrial generated it, and this run would replace it. "
            "Move it, delete it, or choose another --directory"
        )


def _is_start_of_ours(data: Path, settings: Generated) -> bool:
    """A copy that was cut short, or that has lost its checksum, holds nothing of the user's."""
    from treetrial.data.generators import write_generated

    with TemporaryDirectory() as folder:
        write_generated(settings, whole := Path(folder, "whole.csv"))
        with data.open("rb") as found, whole.open("rb") as ours:
            return all(
                piece == ours.read(len(piece)) for piece in iter(lambda: found.read(PIECE), b"")
            )
