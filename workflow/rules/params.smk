from pydantic_core import to_jsonable_python

from treetrial.article.lessons import module_of
from treetrial.config.paths import STUDIES
from treetrial.config.study import EvaluationSettings, FeatureSettings, FittingSettings
from treetrial.config.study import TableSettings, TrainingSettings
from treetrial.digests import data_files, file_digest, software
from treetrial.models.portfolio import USUAL_MODEL

FOLDER = Path(workflow.snakefile).parents[1]
SCRIPTS = {file.stem: file for file in FOLDER.glob("scripts/**/*.py")}
# Snakemake looks for wildcards in this whole path, so the braces of a folder's name are doubled.
ENVIRONMENT = re.sub("[{}]", r"\g<0>\g<0>", str(FOLDER / "envs/treetrial.yaml"))
# The index also lists what earlier runs left in this directory.
EARLIER_STUDIES = {
    path.parts[-3]: file_digest(path)
    for path in sorted(plan.root.glob("results/*/work/headline.txt"))
    if path.parts[-3] not in plan.studies and (path.parents[1] / "report.html").exists()
}


def fingerprint(script, *sources):
    """pipeline/hooks.py says why. A source is a module's name, a file, or a function listing some."""

    def of_job(wildcards):
        lists = [each(wildcards) if callable(each) else [each] for each in sources]
        return software(SCRIPTS[script], *sum(lists, []))

    return of_job


def from_plan(method):
    return lambda wildcards: method(**wildcards)


def study_part(settings):
    return lambda wildcards: plan.studies[wildcards.study].part(settings)


def study_key(key):
    return lambda wildcards: to_jsonable_python(getattr(plan.studies[wildcards.study], key))


def study_as_given(wildcards):
    return plan.studies[wildcards.study].model_dump(mode="json", exclude_unset=True)


def data_with_digest(wildcards):
    name = wildcards.study
    return {
        "file": str(plan.data_file(name)),
        "digest": plan.data_digests.get(name),
        "lookups": plan.lookup_digests[name],
    }


def model_settings(wildcards):
    study, name = plan.studies[wildcards.study], wildcards.model
    return {"params": study.params_of(name), "folds": study.cross_validation, "seed": study.seed}


def model_modules(wildcards):
    """Of the job's model, or else of all the study's, whose specs say which of them may win."""
    listed = plan.models(wildcards.study, wildcards.get("view") or "")
    return plan.modules(*([wildcards.model] if wildcards.get("model") else listed))


def selection_modules(wildcards):
    """Of the model that tries features out, if the study has any to try."""
    selects = set(plan.studies[wildcards.study].derives) - {"dates"}
    return plan.modules(USUAL_MODEL) if selects else []


def pretrained_files(wildcards):
    folder = plan.studies[wildcards.study].chronos
    return data_files(Path(folder)) if folder and Path(folder).is_dir() else []


def experiment_models(experiment, wildcards):
    study = wildcards.study
    models = [wildcards.model] if wildcards.get("model") else plan.experiment_models(study)
    return {
        name: plan.studies[study].params_of(name) for name in models if experiment.models != "none"
    }


def experiment_modules(experiment, wildcards):
    fitted = plan.modules(*experiment_models(experiment, wildcards), *experiment.uses)
    return [experiment.module, *fitted]


def lesson_sources(wildcards):
    """Only the replication reads the article's studies, and fits its libraries by name."""
    studies = [STUDIES / f"{name}.yaml" for name in plan.published]
    more = [*studies, *plan.modules("xgboost", "lightgbm", "catboost")]
    return [module_of(wildcards.lesson), *(more if wildcards.lesson == "replication" else [])]


def record_of(wildcards):
    """The resolved study, and the code and libraries of the jobs that its report comes from."""
    study, models = plan.studies[wildcards.study], plan.models(wildcards.study)
    scripts = ["generate_data"] if study.is_generated else []
    scripts += ["tune_model"] if study.tuning else []
    scripts += ["type_table", "build_features", "find_leaks", "train_model", "combine_models"]
    scripts += ["evaluate_study", "gather_details", "save_predictor", "write_summary", "write_page"]
    jobs = {name: fingerprint(name)(wildcards) for name in scripts}
    jobs["train_model"] = fingerprint("train_model", model_modules)(wildcards)
    return {
        "study": study.model_dump(mode="json") | {"models": models},
        "given": study_as_given(wildcards),
        "data": plan.data_digests.get(wildcards.study),
        "lookups": list(plan.lookup_digests[wildcards.study].values()),
        "versions": dict(sorted(each for job in jobs.values() for each in job["versions"].items())),
        "code": {name: job["code"] for name, job in jobs.items()},
    }
