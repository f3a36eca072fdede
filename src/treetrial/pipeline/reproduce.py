"""Do two builds from nothing, on one core and on two, give the same bytes?"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from treetrial.config.paths import WORKFLOW_OPTIONS
from treetrial.digests import file_digest
from treetrial.errors import InputError

COMPARED = (".csv", ".md", ".parquet")


def fingerprints(directory: Path) -> dict[str, str]:
    files = (file for top in ("data", "results") for file in (directory / top).rglob("*"))
    return {
        str(file.relative_to(directory)): file_digest(file)
        for file in files
        if file.suffix in COMPARED and file.parent.name != "timings"
    }


def require_identical(first: dict[str, str], second: dict[str, str]) -> str:
    if differing := sorted(name for name in first | second if first.get(name) != second.get(name)):
        raise InputError("\n  ".join(["the builds on 1 and 2 cores differ in:", *differing]))
    return f"Two clean builds, on 1 and 2 cores, gave the same bytes in all {len(first)} files."


def clean_build(studies: list[str], cores: int) -> dict[str, str]:
    with TemporaryDirectory(prefix="treetrial-") as directory:
        command = [sys.executable, "-m", "snakemake", *WORKFLOW_OPTIONS]
        options = ["--directory", directory, "--cores", str(cores)]
        config = ["--config", f"studies={json.dumps(studies)}"]
        subprocess.run(command + options + config, stdin=subprocess.DEVNULL, check=True)
        return fingerprints(Path(directory))
