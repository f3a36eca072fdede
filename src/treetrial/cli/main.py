"""The `treetrial` command."""

import argparse
import sys
from importlib.metadata import version

from treetrial.cli import init, predict, runs
from treetrial.errors import InputError
from treetrial.terminal import escape_unprintable, restart_in_utf8

COMMANDS = {
    "init": (init, "inspect your files, and write a commented study"),
    "predict": (predict, "score a new file with a study's saved model"),
    "runs": (runs, "list and compare a study's runs, or choose the one that is served"),
}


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
    for name, (command, purpose) in COMMANDS.items():
        command.add_arguments(subcommands.add_parser(name, help=purpose))
    options, rest = parser.parse_known_args(argv)
    if options.command == "run":
        return _run(argv[1:], options.cores == "all", rest)
    try:
        # NEW may be left out, and may still follow an option.
        own = subcommands.choices[options.command].parse_intermixed_args(argv[1:])
        COMMANDS[options.command][0].main(own)
    except (InputError, OSError) as error:
        sys.exit(f"treetrial: error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run(arguments: list[str], all_cores: bool, unknown: list[str]) -> None:
    from treetrial.pipeline.console import show_only_progress
    from treetrial.pipeline.launching import launch

    if not any(word.startswith("-") for word in unknown):
        show_only_progress()
    launch(arguments, all_cores)
