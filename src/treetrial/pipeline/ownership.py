"""Results are named after their study's file, so two files of one name must not share a directory."""

import os
from pathlib import Path

from treetrial.config.paths import STUDIES
from treetrial.errors import InputError
from treetrial.experiments.registry import Study, load_study
from treetrial.serving.runs import read_manifest

# Studies and frames that are given in Python are written here, where no file of the user's can be.
IN_MEMORY = ".treetrial"


def owner_name(file: Path) -> str:
    """A shipped study's name, or a path that survives a move or a copy of the whole project."""
    folder = file.parent.resolve()
    if folder == STUDIES.resolve():
        return file.stem
    return os.path.join(".", os.path.relpath(folder / file.name))  # noqa: PTH118 (Path drops the dot)


def protect_results(file: Path, study: Study, data_digest: str | None, root: Path) -> None:
    """Refuse a study whose run would replace the models of another."""
    manifest = read_manifest(folder := root / "results" / file.stem / "models")
    recorded = str(manifest.get("owner") or "")
    owner = Path(recorded) if "/" in recorded else STUDIES / f"{recorded}.yaml"
    if IN_MEMORY in (file.parent.name, owner.parent.name):
        # Such a study has no file of its own to be known by.
        if (target := manifest.get("study", {}).get("target", study.target)) == study.target:
            return
        other = f"a study of {target!r}"
    elif recorded == owner_name(file):
        return
    elif owner.is_file():
        if owner.samefile(file) or _is_copy(owner, study):
            return
        other = str(owner.resolve())
    else:
        # The owner has moved, or format 1 did not record it: only what it asked can tell.
        old = manifest.get("study", {})
        same_data = old.get("data") == study.data or manifest.get("data") == data_digest
        if same_data or old.get("target", study.target) == study.target:
            return
        other = f"a study of {old['target']!r} in other data"
    raise InputError(
        f"{folder.parent.resolve()} holds the results of {other}, and {file} would replace them. "
        "Rename one study, choose another --directory, or delete those results"
    )


def _is_copy(file: Path, study: Study) -> bool:
    try:
        return load_study(file) == study
    except InputError:
        return False
