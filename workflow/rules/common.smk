import re
from functools import partial

from treetrial.article.lessons import LESSONS
from treetrial.config.paths import CLAIMS, HAND_TABLES
from treetrial.experiments.registry import EXPERIMENTS
from treetrial.pipeline import hooks, sizing

plan = hooks.attach(workflow, config)

EXPERIMENT_TABLES = [name for experiment in EXPERIMENTS.values() for name in experiment.tables]
HAND_FILES = sorted(HAND_TABLES.glob("*.csv"))
# Two rules make each of these, so neither rule can stand for the file.
PREDICTIONS = "results/{study}/predictions/{model}.parquet"
SAVED_MODEL = "results/{study}/work/models/{model}"


def any_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


# `view` is "article/" for tables of the library models alone, and empty for the full ones.
wildcard_constraints:
    study=any_of(plan.studies),
    model=any_of(plan.model_names),
    view="article/|",


def for_each_study(patterns, view=""):
    return expand(patterns, study=plan.studies, view=view)


def report_tables(folder, names):
    """CSV outputs, which `--report` shows under their study."""
    return {name: report(f"{folder}/{name}.csv", category="{study}") for name in names}


def if_set(setting, pattern):
    """An input that only some studies have."""

    def inputs(wildcards):
        wanted = getattr(plan.studies[wildcards.study], setting)
        return expand(pattern, study=wildcards.study) if wanted else []

    return inputs


def external(files):
    """Files that no job writes count by their digests, not their times. An input holds no braces."""
    return [ancient(str(file)) for file in files if not re.search("[{}<>]", str(file))]


def data_file(wildcards):
    generated = if_set("is_generated", rules.generate_data.output.csv)(wildcards)
    return generated or external([plan.data_file(wildcards.study)])


def lookup_files(wildcards):
    return external(plan.lookup_digests[wildcards.study])


def for_models(pattern, models):
    """An input with a file for each of the models that a method of the plan lists."""
    return lambda wildcards: expand(pattern, study=wildcards.study, model=models(**wildcards))


def trials_of(wildcards):
    tuned = wildcards.model in plan.tuned_names
    return expand(rules.tune_model.output, **wildcards) if tuned else []


def experiment_results(wildcards):
    """The parts of each experiment's tables: none, unless the study asks for it."""
    parts = {name: [] for name in EXPERIMENT_TABLES}
    for experiment in plan.studies[wildcards.study].experiments:
        models = plan.experiment_models(wildcards.study) if experiment.models == "each" else [""]
        for name, pattern in getattr(rules, experiment.rule).output.items():
            parts[name] = expand(pattern, model=models, **wildcards)
    return parts


def notes_in_view(wildcards):
    alarms = [] if wildcards.view else [rules.find_leaks.output.alarms]
    losses = if_set("loss_column", rules.read_losses.output.checks)(wildcards)
    return expand([rules.build_features.output.checks, *alarms], study=wildcards.study) + losses


def threads_for_data(wildcards):
    return sizing.model_threads(plan.studies[wildcards.study], workflow.resource_settings.cores)


def threads_for_refit(wildcards):
    return sizing.threads(plan.studies[wildcards.study], sizing.REFIT_BYTES_PER_THREAD)


def memory_for_data(wildcards):
    return sizing.memory_mb(plan.studies[wildcards.study])
