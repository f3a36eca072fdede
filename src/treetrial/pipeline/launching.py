"""`treetrial run`: Snakemake's own parser reads the options, so each of their spellings works."""

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from asyncio import CancelledError
from itertools import pairwise
from pathlib import Path

from joblib import cpu_count
from snakemake.cli import args_to_api, parse_args, parse_config
from snakemake.common.configfile import load_configfile
from snakemake.exceptions import WorkflowError, print_exception

from treetrial.config.paths import PROFILES, WORKFLOW_OPTIONS

STUDY_SUFFIXES = (".yaml", ".yml")
PATH_OPTIONS = ("--configfiles", "--profile", "--workflow-profile", "--directory", "-d")
LOCAL_EXECUTORS = (None, "local", "dryrun", "touch")


def launch(arguments: list[str], all_cores: bool) -> None:
    """End as `snakemake.cli.main` does."""
    try:
        parser, options = parse(arguments, all_cores)
        succeeded = args_to_api(options, parser)
    except Exception as error:
        print_exception(error)
        succeeded = False
    except KeyboardInterrupt, CancelledError:  # asyncio can turn Ctrl-C into the second.
        sys.exit(130)
    sys.exit(0 if succeeded else 1)


def parse(arguments: list[str], all_cores: bool = False) -> tuple[ArgumentParser, Namespace]:
    """`all_cores` says that `--cores` was `all`, which Snakemake counts without regard to a quota."""
    studies, passed = split_arguments(arguments)
    parser, options = parse_args([*WORKFLOW_OPTIONS, "--directory", ".", *_with_profiles(passed)])
    if studies:
        more = parse_config(options.config).get("studies") or []
        studies += more if isinstance(more, list) else [more]
        options.config = [*(options.config or []), f"studies={json.dumps(studies)}"]
    if options.executor in LOCAL_EXECUTORS:
        _run_locally(options, all_cores, parser.get_default("max_jobs_per_timespan"))
    return parser, options


def _run_locally(options: Namespace, all_cores: bool, default_rate: str) -> None:
    if options.cores is None:
        options.cores, options.jobs = options.jobs, None
    if all_cores or options.cores in (None, sys.maxsize):
        options.cores = cpu_count()
    # The default limit spares a cluster's scheduler. Here it would only delay the exit by a second.
    rate = options.max_jobs_per_timespan
    if f"{rate.max_jobs}/{rate.timespan:g}s" == default_rate:
        options.max_jobs_per_timespan = None


def _with_profiles(arguments: list[str]) -> list[str]:
    """`--profile slurm` is the one that comes with the workflow."""
    shipped, words = str(PROFILES / "slurm"), []
    for before, word in pairwise(["", *arguments]):
        if (before, word) == ("--profile", "slurm"):
            word = shipped
        words.append(f"--profile={shipped}" if word == "--profile=slurm" else word)
    return words


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The study files, as absolute paths, and what is left for Snakemake."""
    studies, passed, option = [], [], ""
    for before, word in pairwise(["", *arguments]):
        if word.startswith("-"):
            option = word
        elif word.lower().endswith(STUDY_SUFFIXES) and not _is_value(word, option, before):
            studies.append(str(Path(word).absolute()))
            continue
        passed.append(word)
    return studies, passed


def _is_value(word: str, option: str, before: str) -> bool:
    """Whether a word that ends like a study belongs to the last option before it."""
    if option == "--config" or re.fullmatch(r"-[a-zA-Z]*C.*", option):
        return bool(re.match(r"[\w-]+=", word))
    # Snakemake accepts the start of an option's name.
    named = [name for name in PATH_OPTIONS if option.strip("-") and name.startswith(option)]
    if named == ["--configfiles"] and before != option:
        return _is_config(word)
    return bool(named) and before == option


def _is_config(file: str) -> bool:
    try:
        return "task" not in load_configfile(file)
    except OSError, WorkflowError:
        return False
