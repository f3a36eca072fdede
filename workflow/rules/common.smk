import re

from treetrial.catalog import MODELS
from treetrial.pipeline import tickets
from treetrial.pipeline.run import Run

this_run = Run(workflow, config)
plan = this_run.plan


def any_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


# `view` is "article/" for tables of the library models alone, and empty for the full ones.
wildcard_constraints:
    study=any_of(plan.studies),
    model=any_of(MODELS),
    view="article/|",


def for_each_study(patterns, view=""):
    return expand(patterns, study=plan.studies, view=view)


def if_generated(pattern):
    def inputs(wildcards):
        return expand(pattern, study=wildcards.study) if wildcards.study in plan.generated else []

    return inputs


def predictions_of(study, view=""):
    models = plan.models(study, article=bool(view))
    return expand(rules.train_model.output.predictions, study=study, model=models)


def predictions_in_view(wildcards):
    return predictions_of(wildcards.study, wildcards.get("view", ""))


def saved_models_of(study):
    return expand(rules.train_model.output.model, study=study, model=plan.models(study))


def notes_in_view(wildcards):
    alarms = [] if wildcards.view else [rules.find_leaks.output.alarms]
    return expand([rules.build_features.output.checks, *alarms], study=wildcards.study)


def training_threads(wildcards):
    return plan.threads(wildcards.study)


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
