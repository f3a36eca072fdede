"""A study's `models/` folder: its complete runs, and the manifest that names the one served.

    manifest.json    the served run's manifest, with its number, the study file that owns the folder,
                     and whether it is held there by `treetrial runs --serve`
    runs/N/          a run's models, history and manifest, never changed once they are there

Renaming the first into place is the only switch, so a reader gets one run or the other. In format 1
the models lie beside the manifest, and count as run 0. Its manifest moves to runs/0/ at the first switch.
"""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treetrial.digests import content_digest
from treetrial.errors import InputError, listing
from treetrial.files import read_json, remove, replacing, write_json, write_text
from treetrial.models.registry import MODELS

if TYPE_CHECKING:
    from treetrial.serving.manifest import Manifest

MANIFEST = "manifest.json"
MOST_RUNS = 10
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


def number_of(run: Path) -> int:
    return int(run.name) if run.parent.name == "runs" else 0


def load(folder: Path, number: int | None = None) -> tuple[Manifest, Path]:
    """A run's manifest, and the folder of its models. By default it is the served run."""
    # The workflow's main process imports this module, and does without pandas.
    from treetrial.serving.manifest import Manifest

    if not (folder / MANIFEST).exists() and (problem := why_unfinished(folder)):
        raise InputError(f"there is no complete run in {folder.resolve()}. {problem}")
    if number is not None and number not in numbers(folder):
        kept = listing(numbers(folder), MOST_RUNS + 2) or "none"
        raise InputError(f"there is no run {number} in {folder.resolve()}. Its runs are {kept}")
    if number is not None and (own := _manifest_folder(folder, number)).exists():
        return Manifest.load(own / MANIFEST, run_folder(folder, number)), run_folder(folder, number)
    # It is read once, so that a switch cannot pair one run's manifest with another's models.
    saved = Manifest.load(folder / MANIFEST, folder)
    return saved, run_folder(folder, saved.run)


def publish(source: Path, folder: Path, owner: str) -> int:
    """Keep the complete run in `source`, serve it unless another is held, and return its number."""
    manifest, served = read_json(source / MANIFEST), read_manifest(folder)
    number = max(numbers(folder), default=0)
    if not (number and _holds(run_folder(folder, number), manifest)):
        number += 1
        with replacing(run_folder(folder, number)) as draft:
            draft.mkdir()
            for name in [*manifest["digests"], MANIFEST]:
                _copy(source / name, draft / name)
            if not _holds(draft, manifest):
                raise InputError(f"{source} changed during the run; run the study again")
    if not read_manifest(folder).get("held"):
        _switch(folder, number, owner, held=False)
    _remove_old_runs(folder, {served.get("run", 0), read_manifest(folder)["run"]})
    _unfinished(folder).unlink(missing_ok=True)
    return number


def serve(folder: Path, number: int | None) -> None:
    """Hold this run for `predict`; or with None, go back to serving the latest."""
    chosen = max(numbers(folder), default=0) if number is None else number
    saved, run = load(folder, chosen)
    saved.require_intact(run, list(saved.digests))
    _switch(folder, chosen, read_manifest(folder).get("owner"), held=number is not None)


def _switch(folder: Path, number: int, owner: str | None, held: bool) -> None:
    served = read_manifest(folder)
    if served and "run" not in served:
        write_json(served, _manifest_folder(folder, 0) / MANIFEST)
    about = {"run": number, "owner": owner} | ({"held": True} if held else {})
    if served != (switched := read_manifest(_manifest_folder(folder, number)) | about):
        write_json(switched, folder / MANIFEST)


def _manifest_folder(folder: Path, number: int) -> Path:
    return folder / "runs" / str(number)


def numbers(folder: Path) -> list[int]:
    numbered = {int(path.name) for path in folder.glob("runs/*") if path.name.isdecimal()}
    manifest = read_manifest(folder)
    return sorted(numbered | {0} if manifest and "run" not in manifest else numbered)


def _holds(run: Path, manifest: dict[str, Any]) -> bool:
    return read_manifest(run) == manifest and all(
        content_digest(run / name) == digest for name, digest in manifest["digests"].items()
    )


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*"))
    else:
        shutil.copy(source, target)


def _remove_old_runs(folder: Path, in_use: set[int]) -> None:
    """The served run stays; and so does the one before it, which a `predict` may still be reading."""
    old = list(folder.glob("runs/.draft.*"))
    for number in set(numbers(folder)[:-MOST_RUNS]) - in_use:
        old += [
            *map(folder.joinpath, FORMAT_1_NAMES * (not number)),
            _manifest_folder(folder, number),
        ]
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
