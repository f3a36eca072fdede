"""`treetrial.run`: the workflow, in a process of its own, since Snakemake takes its process over."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from treetrial.api.frames import save_frame
from treetrial.api.results import StudyResults
from treetrial.config.loading import first_problem, located, read_keys
from treetrial.errors import InputError
from treetrial.experiments.registry import Study
from treetrial.files import write_text
from treetrial.pipeline.ownership import IN_MEMORY, protect_results
from treetrial.pipeline.plan import study_files

ERROR = "treetrial: error: "


def run(
    study: Mapping[str, Any] | str | PathLike[str],
    data: Any = None,
    directory: str | PathLike[str] = ".",
    name: str | None = None,
    cores: int | None = None,
) -> StudyResults:
    """Build a study into `directory`/results/`name`, redoing only what has changed.

    `study` holds the keys of a study, or is the path of its file. `data` is a pandas, Polars or Arrow
    table, which takes the place of the key `data`. Paths in a dict are relative to the working directory.
    """
    root = Path(directory).resolve()
    if isinstance(study, Mapping):
        file = _written(_as_text(study), Path.cwd(), data, root, name or "study")
    elif data is None and name in (None, Path(study).stem):
        file = Path(study).absolute()
    else:
        file = _written(
            read_keys(Path(study)), Path(study).parent, data, root, name or Path(study).stem
        )
    _build(file, root, cores)
    return StudyResults(root / "results" / file.stem, file)


def _written(keys: dict[str, Any], base: Path, data: Any, root: Path, name: str) -> Path:
    file = root / IN_MEMORY / f"{name}.yaml"
    if file.stem != name:
        raise InputError(f"{name!r} cannot name a folder of results")
    study_files([str(file)])
    keys |= {} if data is None else {"data": str(file.with_suffix(".parquet"))}
    try:
        study = located(Study.model_validate(keys), base)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None
    protect_results(file, study, None, root)
    if data is not None:
        save_frame(data, file.with_suffix(".parquet"))
    write_text(study.model_dump_json(indent=1, exclude_unset=True), file)
    return file


def _as_text(value: Any) -> Any:
    """As in a file, a value gets its type from its key, so that `positive: 1` names a class."""
    if isinstance(value, Mapping):
        return {str(key): _as_text(each) for key, each in value.items() if each is not None}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(_as_text, value))
    return str(value)


def _build(file: Path, root: Path, cores: int | None) -> None:
    command = [
        sys.executable,
        "-P",
        "-Xutf8",
        "-c",
        "from treetrial.cli import main; main()",
        "run",
        str(file),
    ]
    command += ["--directory", str(root), "--cores", str(cores or "all")]
    streams: dict[str, Any] = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.PIPE,
    }
    said = ""
    # In its own session it gets one interrupt, from here, whether a terminal or a notebook sent it.
    with subprocess.Popen(command, encoding="utf-8", start_new_session=True, **streams) as child:
        try:
            for line in child.stderr or ():
                said += line
                if ERROR not in said and line.strip():
                    print(line, end="", file=sys.stderr)
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGINT)
            child.communicate()
            raise
    if ERROR in said:
        raise InputError("\n".join(each.strip() for each in said.split(ERROR)[1:]))
    if child.returncode:
        raise RuntimeError(f"the workflow failed:\n{said}")
