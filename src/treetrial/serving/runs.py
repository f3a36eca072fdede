"""A study's `models/` folder: its complete runs, and the manifest that names the one served.

    manifest.json    the served run's manifest, with its number and the study file that owns the folder
    runs/N/          a run's models, history and manifest, never changed once they are there

Renaming the first into place is the only switch, so a reader gets one run or the other. In format 1
the models lie beside the manifest, and count as run 0.
"""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treetrial.digests import content_digest
from treetrial.errors import InputError
from treetrial.files import read_json, remove, replacing, write_json, write_text
from treetrial.models.registry import MODELS

if TYPE_CHECKING:
    from treetrial.serving.manifest import Manifest

MANIFEST = "manifest.json"
FORMAT_1_NAMES = (*MODELS, "refit", "history.parquet")


def read_manifest(folder: Path) -> dict[str, Any]:
    """It is empty if the file is missing or damaged."""
    try:
        manifest = read_json(folder / MANIFEST)
    except OSError, ValueError:
        return {}
    return manifest if isinstance(manifest, dict) else {}


def run_folder(folder: Path, number: int) -> Path:
    return folder / "runs" / str(number) if number else folder


def load(folder: Path) -> tuple[Manifest, Path]:
    """The served run's manifest, and the folder of its models."""
    # The workflow's main process imports this module, and does without pandas.
    from treetrial.serving.manifest import Manifest

    if not (folder / MANIFEST).exists() and (problem := why_unfinished(folder)):
        raise InputError(f"there is no complete run in {folder.resolve()}. {problem}")
    while True:
        number = read_manifest(folder).get("run", 0)
        saved = Manifest.load(folder / MANIFEST)
        # Otherwise a run was published between the two readings.
        if number == read_manifest(folder).get("run", 0):
            return saved, run_folder(folder, number)


def publish(source: Path, folder: Path, owner: str) -> int:
    """Serve the complete run in `source`, and return its number."""
    manifest, served = read_json(source / MANIFEST), read_manifest(folder)
    number = max(_numbers(folder), default=0)
    if not (number and _holds(run_folder(folder, number), manifest)):
        number += 1
        with replacing(run_folder(folder, number)) as draft:
            draft.mkdir()
            for name in [*manifest["digests"], MANIFEST]:
                _copy(source / name, draft / name)
            if not _holds(draft, manifest):
                raise InputError(f"{source} changed during the run; run the study again")
    if served != (switched := manifest | {"run": number, "owner": owner}):
        write_json(switched, folder / MANIFEST)
    _remove_old_runs(folder, number, served.get("run", 0))
    _unfinished(folder).unlink(missing_ok=True)
    return number


def _numbers(folder: Path) -> list[int]:
    numbered = [int(path.name) for path in folder.glob("runs/*") if path.name.isdecimal()]
    return numbered + [0] * any((folder / name).exists() for name in FORMAT_1_NAMES)


def _holds(run: Path, manifest: dict[str, Any]) -> bool:
    return read_manifest(run) == manifest and all(
        content_digest(run / name) == digest for name, digest in manifest["digests"].items()
    )


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*"))
    else:
        shutil.copy(source, target)


def _remove_old_runs(folder: Path, served: int, previous: int) -> None:
    """The run that was served before stays, since a `predict` may still be reading it."""
    others = sorted(set(_numbers(folder)) - {served}, key=lambda each: (each == previous, each))
    old = list(folder.glob("runs/.draft.*"))
    for number in others[:-1]:
        old += [run_folder(folder, number)] if number else map(folder.joinpath, FORMAT_1_NAMES)
    for path in old:
        remove(path)


def _unfinished(folder: Path) -> Path:
    """It lies outside the folder, which only a complete run may change."""
    return folder.parent / "work/unfinished.txt"


def mark_unfinished(folder: Path, failure: str = "") -> None:
    """A run calls this as it starts, since a killed one cannot. Publishing clears the mark."""
    write_text(failure, _unfinished(folder))


def why_unfinished(folder: Path) -> str | None:
    """What became of the last run and what to do about it, unless it was published."""
    try:
        failure = _unfinished(folder).read_text("utf-8", "replace")
    except FileNotFoundError:
        return None
    if not failure:
        return "The last run did not finish. Unless it is still going, run the study again"
    return (
        f"The last run failed ({failure}). Mend the cause, or set 'models' without a model that "
        "fails, and run the study again"
    )
