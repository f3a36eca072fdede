rule tune_model:
    """Search one model's parameters, on the study's folds."""
    input:
        dataset=rules.build_features.output.dataset,
    output:
        trials="results/{study}/trials/{model}.json",
    log:
        "results/{study}/logs/tune_{model}.log",
    conda:
        ENVIRONMENT
    threads: threads_for_data
    resources:
        mem_mb=memory_for_data,
    params:
        model=model_settings,
        tuning=study_key("tuning"),
        fingerprint=fingerprint("tune_model", model_modules),
    script:
        "../scripts/tune_model.py"


rule train_model:
    """Fit one model under every condition, and save it and its predictions."""
    input:
        dataset=rules.build_features.output.dataset,
        trials=trials_of,
    output:
        predictions=PREDICTIONS,
        model=directory(SAVED_MODEL),
        costs="results/{study}/timings/{model}.json",
    log:
        "results/{study}/logs/train_{model}.log",
    wildcard_constraints:
        model=any_of(name for name in plan.model_names if name not in plan.ensemble_names),
    conda:
        ENVIRONMENT
    threads: threads_for_data
    resources:
        mem_mb=memory_for_data,
    params:
        settings=study_part(TrainingSettings),
        model=model_settings,
        fingerprint=fingerprint("train_model", model_modules),
    script:
        "../scripts/train_model.py"


rule combine_models:
    """Average, blend or stack the models' out-of-fold predictions."""
    input:
        dataset=rules.build_features.output.dataset,
        members=for_models(PREDICTIONS, plan.members),
    output:
        predictions=PREDICTIONS,
        model=directory(SAVED_MODEL),
    log:
        "results/{study}/logs/combine_{model}.log",
    wildcard_constraints:
        model=any_of(plan.ensemble_names),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_for_data,
    params:
        members=from_plan(plan.members),
        fingerprint=fingerprint("combine_models"),
    script:
        "../scripts/combine_models.py"


rule refit_winner:
    """Fit the winner again on every labelled row, for `treetrial predict`."""
    input:
        dataset=rules.build_features.output.dataset,
        predictions=for_models(PREDICTIONS, plan.models),
    output:
        model=directory("results/{study}/work/models/refit"),
        predictions="results/{study}/work/refit.parquet",
    log:
        "results/{study}/logs/refit.log",
    conda:
        ENVIRONMENT
    threads: threads_for_refit
    resources:
        mem_mb=memory_for_data,
    params:
        settings=study_part(TrainingSettings),
        models=from_plan(plan.models),
        fingerprint=fingerprint("refit_winner", model_modules),
    script:
        "../scripts/refit_winner.py"


rule train:
    """Each model and its predictions."""
    input:
        [expand(PREDICTIONS, study=study, model=plan.models(study)) for study in plan.studies],
        [expand(SAVED_MODEL, study=study, model=plan.saved(study)) for study in plan.studies],
