"""The workflow's own overhead: python benchmarks/workflow.py"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from timing import quietly, side_by_side

from treetrial.config.paths import SNAKEFILE


def snakemake(snakefile: Path, directory: str | Path, *targets: str) -> None:
    quietly(sys.executable, "-m", "snakemake", "-s", snakefile, "-d", directory, "-c2", *targets)


def main(scratch: Path) -> None:
    one_rule = scratch / "Snakefile"
    one_rule.write_text('rule one:\n    output: "one"\n    shell: "touch one"\n')
    snakemake(one_rule, scratch)
    snakemake(SNAKEFILE, scratch / "built")
    seconds = side_by_side(
        {
            "imports": lambda: quietly(sys.executable, "-c", "import xgboost, lightgbm, catboost"),
            "clean article": lambda: snakemake(SNAKEFILE, mkdtemp(dir=scratch), "article"),
            "one rule, nothing to do": lambda: snakemake(one_rule, scratch),
            "nothing to do": lambda: snakemake(SNAKEFILE, scratch / "built"),
        },
        repeats=5,
    )
    for ours, other in ("clean article", "imports"), ("nothing to do", "one rule, nothing to do"):
        print(
            f"{ours}: {seconds[ours]:.2f} s; {other}: {seconds[other]:.2f} s; "
            f"ratio {seconds[ours] / seconds[other]:.2f}"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
