"""Fingerprints of data, code and libraries: what Snakemake cannot see change."""

import hashlib
import json
import platform
import re
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from treetrial.declarations import SOURCE_ROOT, modules_in

IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
WHOLE_FOLDER = re.compile(r'modules_in\("([\w.]+)"\)')
# Import name -> the distributions whose versions can change what it computes.
DISTRIBUTIONS = {
    "catboost": ("catboost",),
    "chronos": ("chronos-forecasting", "torch", "transformers"),
    "clevercsv": ("clevercsv",),
    "dateutil": ("python-dateutil",),
    "holidays": ("holidays",),
    "jinja2": ("jinja2",),
    "lightgbm": ("lightgbm",),
    "matplotlib": ("matplotlib",),
    "numba": ("numba", "llvmlite"),
    "numpy": ("numpy",),
    "openpyxl": ("openpyxl",),
    "optuna": ("optuna",),
    "pandas": ("pandas", "numpy", "pyarrow", "python-dateutil"),
    "prophet": ("prophet",),
    "pyarrow": ("pyarrow",),
    "python_calamine": ("python-calamine",),
    "scipy": ("scipy",),
    "sklearn": ("scikit-learn", "scipy"),
    "xgboost": ("xgboost", "xgboost-cpu"),
}


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_digest(path: Path) -> str:
    """Of a file, or of a folder's files. Hidden ones are Snakemake's, or a file manager's."""
    files = (file for file in (path, *path.rglob("[!.]*")) if file.is_file())
    return value_digest({file.relative_to(path).as_posix(): file_digest(file) for file in files})


def data_files(data: Path) -> list[Path]:
    """A data file, or a folder's part files. Names that start with _ or . are a writer's own notes."""
    if not data.is_dir():
        return [data]
    files = []
    for folder, folders, names in data.walk(follow_symlinks=True):
        folders[:] = [name for name in folders if not name.startswith(("_", "."))]
        files += [folder / name for name in names if not name.startswith(("_", "."))]
    return sorted(files)


def data_digest(data: Path) -> str:
    """A folder's digest covers its files' paths too, since those may hold partition values."""
    if not data.is_dir():
        return file_digest(data)
    return value_digest(
        {file.relative_to(data).as_posix(): file_digest(file) for file in data_files(data)}
    )


def value_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@cache
def source_file(module: str) -> Path | None:
    """The file of one of our own modules."""
    stem = SOURCE_ROOT.joinpath(*module.split("."))
    files = stem.with_suffix(".py"), stem / "__init__.py"
    ours = module.partition(".")[0] == "treetrial"
    return next((file for file in files if ours and file.is_file()), None)


@cache
def imports(file: Path) -> frozenset[str]:
    """Every dotted name that a file imports. A pattern is 20 times as quick as parsing."""
    source = file.read_text(encoding="utf-8")
    found = {module for package in WHOLE_FOLDER.findall(source) for module in modules_in(package)}
    for package, names, module in IMPORT.findall(source):
        found.add(package or module)
        found.update(f"{package}.{name}" for name in re.findall(r"\w+", names))
    return frozenset(found)


def import_closure(files: Iterable[Path]) -> set[Path]:
    """These files, and all of ours that they import, directly or not."""
    reached, waiting = set(), list(files)
    while waiting:
        if (file := waiting.pop()) not in reached:
            reached.add(file)
            waiting.extend(filter(None, map(source_file, imports(file))))
    return reached


@cache
def version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def versions(distributions: Iterable[str]) -> dict[str, str]:
    """Of Python, and of those that are installed."""
    installed = {name: found for name in distributions if (found := version(name))}
    return {"python": platform.python_version()} | installed


_source_digest = cache(file_digest)


@cache
def software(script: Path, *sources: str | Path) -> dict[str, Any]:
    """A job's fingerprint: a digest of its code, and the versions of the libraries under it.

    `sources` are what no import statement shows: modules, ours or a library's, and shipped files.
    """
    modules = [each for each in sources if isinstance(each, str)]
    shipped = [each for each in sources if isinstance(each, Path)]
    files = import_closure([script, *filter(None, map(source_file, modules))])
    # A module's templates and styles are part of its code.
    assets = [
        asset
        for file in files
        for asset in file.with_suffix("").glob("*.*")
        if asset.suffix != ".py"
    ]
    imported = {
        name.partition(".")[0] for names in (modules, *map(imports, files)) for name in names
    }
    libraries = sorted({each for name in imported for each in DISTRIBUTIONS.get(name, ())})
    return {
        "code": value_digest(sorted(map(_source_digest, [*files, *assets, *shipped]))),
        "versions": versions(libraries),
    }
