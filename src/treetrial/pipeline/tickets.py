"""A ticket holds all that a job depends on besides other jobs' files, and is one of its inputs.

That is its slice of the study and digests of its data, code and libraries. A ticket is rewritten
only when its content changes, so a job reruns exactly then. Snakemake's `params` would do the same
only for as long as `.snakemake` survives, and comparing them imports pandas on every run.
"""

from pathlib import Path
from typing import Any

from treetrial.article.lessons import LESSONS, module_of
from treetrial.config.paths import CLAIMS, HAND_TABLES, SCRIPTS, STUDIES
from treetrial.config.study import (
    DecisionSettings,
    FeatureSettings,
    PlanningSettings,
    TableSettings,
    TrainingSettings,
)
from treetrial.digests import file_digest, software, version
from treetrial.models.registry import ENSEMBLES, MODELS, TUNED
from treetrial.pipeline.ownership import owner_name, served_folder
from treetrial.pipeline.plan import Plan

type Ticket = dict[str, Any]


def _ticket(script: str, *modules: str, **content: Any) -> Ticket:
    return {"script": script, **content, **software(SCRIPTS / f"{script}.py", *modules)}


def _modules_of(*models: str) -> list[str]:
    return [module for name in models for module in MODELS[name].modules]


def generate(plan: Plan, study: str) -> Ticket:
    return _ticket("generate", settings=plan.studies[study].model_dump()["data"])


def table(plan: Plan, study: str) -> Ticket:
    return _ticket(
        "table",
        settings=plan.studies[study].part(TableSettings),
        file=f"data/{study}.csv" if study in plan.generated else plan.studies[study].data,
        data=plan.data_digests.get(study),
    )


def features(plan: Plan, study: str) -> Ticket:
    return _ticket("features", settings=plan.studies[study].part(FeatureSettings))


def train(plan: Plan, study: str, model: str) -> Ticket:
    return _ticket(
        "train",
        *MODELS[model].modules,
        settings=plan.studies[study].part(TrainingSettings),
        model=model,
        params=plan.studies[study].params_of(model),
        folds=plan.studies[study].cross_validation,
    )


def tune(plan: Plan, study: str, model: str) -> Ticket:
    settings = plan.studies[study]
    return _ticket(
        "tune",
        *MODELS[model].modules,
        model=model,
        params=settings.params_of(model),
        seed=settings.seed,
        folds=settings.cross_validation,
        trials=settings.tuning and settings.tuning.trials,
    )


def combine(plan: Plan, study: str, model: str) -> Ticket:
    return _ticket("combine", model=model, members=plan.studies[study].members_of(model))


def refit(plan: Plan, study: str) -> Ticket:
    models, settings = plan.models(study), plan.studies[study].part(TrainingSettings)
    return _ticket("refit", *_modules_of(*models), settings=settings, models=models)


def explain(plan: Plan, study: str, model: str) -> Ticket:
    return _ticket("explain", model=model, shap=version("lightgbm"), seed=plan.studies[study].seed)


def losses(plan: Plan, study: str) -> Ticket:
    settings = plan.studies[study]
    return _ticket(
        "losses",
        settings=settings.part(TableSettings),
        column=settings.loss_column,
        file=None if study in plan.generated else settings.data,
        data=plan.data_digests.get(study),
    )


def sweep(plan: Plan, study: str, model: str) -> Ticket:
    settings = plan.studies[study]
    return _ticket(
        "sweep",
        *MODELS[model].modules,
        settings=settings.part(TrainingSettings),
        model=model,
        params=settings.params_of(model),
        sweep=settings.model_dump()["sweep"],
    )


def audit(plan: Plan, study: str) -> Ticket:
    settings = plan.studies[study]
    return _ticket(
        "audit",
        *_modules_of(*settings.untuned, "hist_gbdt", "linear"),
        settings=settings.part(TrainingSettings),
        roles=settings.part(FeatureSettings),
        models={name: settings.params_of(name) for name in settings.untuned},
        share=settings.audit and settings.audit.share,
    )


def stockouts(plan: Plan, study: str) -> Ticket:
    settings = plan.studies[study].part(FeatureSettings)
    return _ticket("stockouts", *MODELS["hist_direct"].modules, settings=settings)


def evaluate(plan: Plan, study: str, view: str) -> Ticket:
    models = plan.models(study, article=bool(view))
    return _ticket(
        "evaluate",
        settings=plan.studies[study].part(DecisionSettings),
        roles=plan.studies[study].part(FeatureSettings),
        planning=plan.studies[study].part(PlanningSettings),
        folds=plan.studies[study].cross_validation,
        models=models,
    )


def summary(plan: Plan, study: str, view: str) -> Ticket:
    return _ticket("summary", study=study)


def leaks(plan: Plan, study: str) -> Ticket:
    return _ticket("leaks", settings=plan.studies[study].part(FeatureSettings))


def details(plan: Plan, study: str) -> Ticket:
    settings = plan.studies[study]
    return _ticket(
        "details",
        explain=settings.explain,
        optional=[bool(settings.sweep), bool(settings.audit), bool(settings.stockouts)],
        models=plan.models(study),
    )


def page(plan: Plan, study: str) -> Ticket:
    return _ticket("page", study=study)


def predictor(plan: Plan, study: str) -> Ticket:
    return _ticket(
        "predictor",
        study=plan.studies[study].model_dump(mode="json", exclude_unset=True),
        data=plan.data_digests.get(study),
    )


def publish(plan: Plan, study: str) -> Ticket:
    return _ticket("publish", writes=str(served_folder(study)), owner=owner_name(plan.files[study]))


def index(plan: Plan) -> Ticket:
    """The index also lists what earlier runs left in this directory."""
    earlier = {
        path.parts[1]: file_digest(path)
        for path in Path("results").glob("*/work/headline.txt")
        if path.parts[1] not in plan.studies and (path.parents[1] / "report.html").exists()
    }
    return _ticket(
        "index",
        studies=sorted({*plan.studies, *earlier}),
        earlier=sorted(earlier.values()),
        lessons=Path("results/lessons/index.html").exists(),
    )


def manifest(plan: Plan, study: str) -> Ticket:
    jobs = {"generate": generate(plan, study)} if study in plan.generated else {}
    jobs |= {"table": table(plan, study), "features": features(plan, study)}
    for model in plan.models(study):
        for make in (
            [combine] if model in ENSEMBLES else [tune, train] if model in TUNED else [train]
        ):
            jobs[f"{make.__name__} {model}"] = make(plan, study, model)
    jobs |= {"evaluate": evaluate(plan, study, ""), "summary": summary(plan, study, "")}
    jobs |= {make.__name__: make(plan, study) for make in (leaks, details, page, predictor)}
    versions = {name: each for job in jobs.values() for name, each in job["versions"].items()}
    record = {
        "study": plan.studies[study].model_dump(mode="json") | {"models": plan.models(study)},
        "given": plan.studies[study].model_dump(mode="json", exclude_unset=True),
        "data": plan.data_digests.get(study),
        "versions": dict(sorted(versions.items())),
        "code": {name: job["code"] for name, job in jobs.items()},
    }
    return _ticket("manifest", record=record)


def claims(plan: Plan) -> Ticket:
    return _ticket("claims", studies=plan.claimed, data=file_digest(CLAIMS))


def hand(plan: Plan) -> Ticket:
    return _ticket("hand", data=sorted(map(file_digest, HAND_TABLES.glob("*.csv"))))


def parity(plan: Plan) -> Ticket:
    return _ticket("parity")


def lesson(plan: Plan, lesson: str) -> Ticket:
    # Only the replication reads the article's studies, and fits its libraries by name.
    studies = [STUDIES / f"{name}.yaml" for name in plan.published if lesson == "replication"]
    libraries = _modules_of("xgboost", "lightgbm", "catboost") if studies else []
    return _ticket(
        "lesson",
        module_of(lesson),
        *libraries,
        lesson=lesson,
        tiny=plan.tiny_lessons,
        data=list(map(file_digest, studies)),
        shap=version("lightgbm"),
    )


def course(plan: Plan) -> Ticket:
    return _ticket("course", *map(module_of, LESSONS))


def reproduce(plan: Plan) -> Ticket:
    return _ticket("reproduce", studies=[str(file) for file in plan.files.values()])
