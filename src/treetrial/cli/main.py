"""The `treetrial` command."""

import argparse
import sys
from importlib.metadata import version
from pathlib import Path

from treetrial.cli import commands
from treetrial.errors import InputError
from treetrial.models.registry import TASKS
from treetrial.terminal import escape_unprintable, restart_in_utf8


def main(argv: list[str] | None = None) -> None:
    if argv is None:
        restart_in_utf8()
        argv = sys.argv[1:]
    escape_unprintable()
    parser = argparse.ArgumentParser(prog="treetrial", description="Put tree models on trial.")
    parser.add_argument("--version", action="version", version=version("treetrial"))
    subcommands = parser.add_subparsers(dest="command", required=True)
    run = subcommands.add_parser(
        "run",
        usage="treetrial run [STUDY.yaml ...] [--directory DIR] [--cores N] [SNAKEMAKE ARGUMENTS]",
        help="build studies; with no file, the article's two and their claims",
        description="Build each study into DIR/results/STUDY. With no study file, build the "
        "article's two studies and their claims. Targets and other options go to Snakemake.",
        allow_abbrev=False,
    )
    run.add_argument("-d", "--directory", metavar="DIR", help="default: here")
    run.add_argument("-c", "--cores", metavar="N", help="default: all that it may use")
    _add_init(subcommands.add_parser("init", help="inspect a file, and write a commented study"))
    _add_predict(
        subcommands.add_parser("predict", help="score a new file with a study's saved model")
    )
    options, rest = parser.parse_known_args(argv)
    if options.command == "run":
        return _run(argv[1:], options.cores == "all", rest)
    try:
        getattr(commands, options.command)(parser.parse_args(argv))
    except (InputError, OSError) as error:
        sys.exit(f"treetrial: error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _add_init(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="CSV, TSV, Parquet or xlsx")
    parser.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    parser.add_argument("--task", choices=TASKS, help="default: a guess")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="STUDY.yaml", help="default: named after DATA, here"
    )
    for key in "encoding", "decimal", "dates", "first-year", "case", "timezone":
        parser.add_argument(f"--{key}", help="the study key, for a file that is ambiguous")
    parser.add_argument("--missing", action="append", metavar="WORD", help="a word for no value")


def _add_predict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY.yaml")
    parser.add_argument("new", type=Path, metavar="NEW", help="the rows to score")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help=".csv, .csv.gz, .parquet or .xlsx, as for each file written",
    )
    parser.add_argument(
        "-d", "--directory", type=Path, default=Path(), metavar="DIR", help="where the study ran"
    )
    parser.add_argument("--model", metavar="NAME", help="default: the winner on validation")
    parser.add_argument(
        "--reasons",
        type=int,
        nargs="?",
        const=3,
        default=0,
        choices=range(101),
        metavar="N",
        help="add each row's top N reasons; default 3",
    )
    parser.add_argument(
        "--queue",
        type=Path,
        metavar="FILE",
        help="write the rows to review, ranked, with reasons",
    )
    parser.add_argument("--orders", type=Path, metavar="FILE", help="write each series' order")
    parser.add_argument(
        "--history", type=Path, metavar="FILE", help="a forecast's rows since the study's data"
    )
    parser.add_argument("--checks", type=Path, metavar="FILE", help="write every check on NEW here")
    parser.add_argument(
        "-c", "--cores", type=int, choices=range(1, 1025), metavar="N", help="default: all"
    )


def _run(arguments: list[str], all_cores: bool, unknown: list[str]) -> None:
    from treetrial.pipeline.console import show_only_progress
    from treetrial.pipeline.launching import launch

    if not any(word.startswith("-") for word in unknown):
        show_only_progress()
    launch(arguments, all_cores)
