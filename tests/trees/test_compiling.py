"""An edit changes the cache of every kernel that it can reach, and of no other."""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT

KERNELS = {
    "trees": "trees/exact/grower.py",
    "alone": "alone/kernels.py",
    "borrower": "borrower/kernels.py",
}
SCRIPT = f"""
from treetrial.compiling import TREES, cache_folder
for file in {list(KERNELS.values())}:
    print(cache_folder(TREES.parent / file))
"""


def cache_folders(root):
    environment = os.environ | {"PYTHONPATH": str(root)}
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
    return dict(zip(KERNELS, printed.splitlines(), strict=True))


@pytest.mark.parametrize(
    ("edited", "recompiled"),
    [
        ("trees/runtime/heap.py", {"trees", "borrower"}),
        ("alone/other.py", {"alone"}),
        ("compiling.py", set(KERNELS)),
    ],
)
def test_an_edit_recompiles_what_it_reaches(edited, recompiled, tmp_path):
    package = tmp_path / "treetrial"
    shutil.copytree(ROOT / "src/treetrial", package, ignore=shutil.ignore_patterns("__pycache__"))
    for name, module in ("alone", "compiling"), ("borrower", "trees.runtime.heap"):
        (package / name).mkdir()
        (package / KERNELS[name]).write_text(f"import treetrial.{module}\n")
    before = cache_folders(tmp_path)
    with (package / edited).open("a") as file:
        file.write("# edited\n")
    after = cache_folders(tmp_path)
    assert {name for name in KERNELS if before[name] != after[name]} == recompiled
