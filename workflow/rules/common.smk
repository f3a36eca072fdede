import re

from treetrial.models.registry import ENSEMBLES, MODELS, TUNED
from treetrial.article.lessons import LESSONS
from treetrial.pipeline import sizing, tickets
from treetrial.pipeline.run import PUBLISHED, Run

this_run = Run(workflow, config)
plan = this_run.plan


# The rules that a study's served model comes from.
SERVING_RULES = {
    "generate_data",
    "type_table",
    "build_features",
    "find_leaks",
    "read_losses",
    "tune_model",
    "train_model",
    "combine_models",
    "refit_winner",
    "evaluate_study",
    "save_predictor",
    "publish_run",
}


onstart:
    this_run.start(SERVING_RULES)


onsuccess:
    this_run.finish()


# Two rules make each of these, so neither rule can stand for the file.
PREDICTIONS = "results/{study}/predictions/{model}.parquet"
SAVED_MODEL = "results/{study}/work/models/{model}"


def any_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


# `view` is "article/" for tables of the library models alone, and empty for the full ones.
wildcard_constraints:
    study=any_of(plan.studies),
    model=any_of(MODELS),
    view="article/|",


def for_each_study(patterns, view=""):
    return expand(patterns, study=plan.studies, view=view)


def if_set(setting, pattern):
    """An input that only some studies have."""

    def inputs(wildcards):
        wanted = getattr(plan.studies[wildcards.study], setting)
        return expand(pattern, study=wildcards.study) if wanted else []

    return inputs


def predictions_of(study, view=""):
    models = plan.models(study, article=bool(view))
    return expand(PREDICTIONS, study=study, model=models)


def predictions_in_view(wildcards):
    return predictions_of(wildcards.study, wildcards.get("view", ""))


def saved_models_of(study):
    refit = ["refit"] if plan.studies[study].refits else []
    return expand(SAVED_MODEL, study=study, model=plan.models(study) + refit)


def saved_models_in_study(wildcards):
    return saved_models_of(wildcards.study)


def trials_of(wildcards):
    return expand(rules.tune_model.output, **wildcards) if wildcards.model in TUNED else []


def members_of(wildcards):
    members = plan.studies[wildcards.study].members_of(wildcards.model)
    return expand(PREDICTIONS, study=wildcards.study, model=members)


def costs_of(wildcards):
    models = [name for name in plan.models(wildcards.study) if name not in ENSEMBLES]
    return expand(rules.train_model.output.costs, study=wildcards.study, model=models)


def importances_of(wildcards):
    study = plan.studies[wildcards.study]
    models = study.tree_models if study.explain else []
    return expand(rules.explain_model.output, study=wildcards.study, model=models)


def sweeps_of(wildcards):
    study = plan.studies[wildcards.study]
    models = study.untuned if study.sweep else []
    return expand(rules.sweep_labels.output, study=wildcards.study, model=models)


def notes_in_view(wildcards):
    alarms = [] if wildcards.view else [rules.find_leaks.output.alarms]
    losses = if_set("loss_column", rules.read_losses.output.checks)(wildcards)
    return expand([rules.build_features.output.checks, *alarms], study=wildcards.study) + losses


def threads_for_data(wildcards):
    return sizing.threads(plan.studies[wildcards.study])


def threads_for_refit(wildcards):
    return sizing.threads(plan.studies[wildcards.study], sizing.REFIT_BYTES_PER_THREAD)


def memory_for_data(wildcards):
    return sizing.memory_mb(plan.studies[wildcards.study])


def lesson_threads(wildcards):
    return 8 if wildcards.lesson == "replication" else 1


def claimed_outputs(wildcards):
    """The article's tables and predictions, for the studies that have their published settings."""
    tables = rules.evaluate_study.output
    return {
        f"{study}_{name}": files
        for study in plan.claimed
        for name, files in {
            "tables": expand(tables, study=study, view="article/"),
            "predictions": predictions_of(study, "article/"),
        }.items()
    }
