"""The `treetrial` command."""

import argparse
import json
from importlib.metadata import version
from pathlib import Path

from treetrial.pipeline.home import SNAKEFILE

STUDY_SUFFIXES = (".yaml", ".yml")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="treetrial", description="Put tree models on trial.")
    parser.add_argument("--version", action="version", version=version("treetrial"))
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser(
        "run",
        usage="treetrial run [STUDY.yaml ...] [--directory DIR] [--cores N] [SNAKEMAKE ARGUMENTS]",
        help="build studies; with no file, the article's two and their claims",
        description="Build each study into DIR/results/STUDY. With no study file, build the "
        "article's two studies and their claims. Targets and other options go to Snakemake.",
        allow_abbrev=False,
    )
    run.add_argument("-d", "--directory", default=".", metavar="DIR", help="default: here")
    run.add_argument("-c", "--cores", default="all", metavar="N", help="default: all")
    options, rest = parser.parse_known_args(argv)
    _run(options.directory, options.cores, rest)


def _run(directory: str, cores: str, arguments: list[str]) -> None:
    from snakemake.cli import main as snakemake

    from treetrial.pipeline.console import show_only_progress

    studies, passed = split_arguments(arguments)
    if not any(argument.startswith("-") for argument in passed):
        show_only_progress()
    if studies:
        if "--config" not in passed:
            passed.append("--config")
        passed.insert(passed.index("--config") + 1, f"studies={json.dumps(studies)}")
    snakemake(["--snakefile", str(SNAKEFILE), "--directory", directory, "--cores", cores, *passed])


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The study files, as absolute paths, and what is left for Snakemake."""
    studies, passed = [], []
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        is_value = argument.startswith("-") or previous.endswith(("configfile", "profile"))
        if argument.lower().endswith(STUDY_SUFFIXES) and not is_value:
            studies.append(str(Path(argument).absolute()))
        else:
            passed.append(argument)
    return studies, passed
