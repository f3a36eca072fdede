RESULT_TABLES = ["metrics", "comparisons", "segments", "decisions", "capacity", "calibration"]
RESULT_TABLES += ["reliability", "backtests", "quantiles", "orders", "service", "totals"]
RESULT_TABLES += ["splits", "checks"]
DETAIL_TABLES = ["curves", "confusion", "weights", "correlations", "settings", "importances"]


rule evaluate_study:
    """Compute the tables from saved predictions."""
    input:
        predictions=for_models(PREDICTIONS, plan.models),
        dataset=rules.build_features.output.dataset,
        table=rules.type_table.output.table,
        notes=notes_in_view,
        losses=if_set("loss_column", rules.read_losses.output.losses),
    output:
        **report_tables("results/{view}{study}", RESULT_TABLES),
    log:
        "results/{view}{study}/logs/evaluate.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_for_data,
    params:
        settings=study_part(EvaluationSettings),
        folds=study_key("cross_validation"),
        models=from_plan(plan.models),
        fingerprint=fingerprint("evaluate_study", model_modules),
    script:
        "../scripts/evaluate_study.py"


rule explain_model:
    """Measure which columns one model relies on."""
    input:
        model=SAVED_MODEL,
        dataset=rules.build_features.output.dataset,
    output:
        importances="results/{study}/work/importances/{model}.parquet",
    log:
        "results/{study}/logs/explain_{model}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_for_data,
    params:
        seed=study_key("seed"),
        fingerprint=fingerprint("explain_model", "lightgbm"),
    script:
        "../scripts/explain_model.py"


rule gather_details:
    """Compute the tables behind the plots and the later sections of the report."""
    input:
        unpack(experiment_results),
        importances=for_models(rules.explain_model.output, plan.explained),
        costs=for_models(rules.train_model.output.costs, plan.trained),
        predictions=for_models(PREDICTIONS, plan.models),
        dataset=rules.build_features.output.dataset,
    output:
        **report_tables("results/{study}", DETAIL_TABLES + EXPERIMENT_TABLES),
        **report_tables("results/{study}/timings", ["costs"]),
        failures="results/{study}/work/failures.csv",
    log:
        "results/{study}/logs/details.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_for_data,
    params:
        optional=["importances", *EXPERIMENT_TABLES],
        models=from_plan(plan.models),
        fingerprint=fingerprint("gather_details", model_modules),
    script:
        "../scripts/gather_details.py"


rule save_predictor:
    """Record what `treetrial predict` needs besides the models."""
    input:
        predictions=for_models(PREDICTIONS, plan.models),
        losses=if_set("loss_column", rules.read_losses.output.losses),
        models=for_models(SAVED_MODEL, plan.saved),
        refit=if_set("refits", rules.refit_winner.output.predictions),
        tables=expand(rules.evaluate_study.output, view="", allow_missing=True),
        dataset=rules.build_features.output.dataset,
        table=rules.type_table.output.table,
    output:
        predictor="results/{study}/work/models/manifest.json",
        history="results/{study}/work/models/history.parquet",
        seen="results/{study}/work/models/seen.parquet",
    log:
        "results/{study}/logs/predictor.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_for_data,
    params:
        study=study_as_given,
        data=data_with_digest,
        fingerprint=fingerprint("save_predictor", model_modules),
    script:
        "../scripts/save_predictor.py"


rule publish_run:
    """Serve a complete run. Its folder is no output, since Snakemake deletes those before a job."""
    input:
        predictor=rules.save_predictor.output.predictor,
        history=rules.save_predictor.output.history,
        seen=rules.save_predictor.output.seen,
        models=for_models(SAVED_MODEL, plan.saved),
        predictions=for_models(PREDICTIONS, plan.models),
    output:
        published="results/{study}/work/published.json",
    log:
        "results/{study}/logs/publish.log",
    conda:
        ENVIRONMENT
    params:
        served=from_plan(plan.served),
        fingerprint=fingerprint("publish_run", model_modules),
    script:
        "../scripts/publish_run.py"


rule evaluate:
    """The result tables, and the model that `treetrial predict` serves."""
    input:
        for_each_study(rules.evaluate_study.output),
        for_each_study(rules.gather_details.output),
        for_each_study(rules.publish_run.output),
        rules.train.input,
