rule evaluate_study:
    """Compute the tables from saved predictions."""
    input:
        predictions=predictions_in_view,
        dataset=rules.build_features.output.dataset,
        table=rules.type_table.output.table,
        notes=notes_in_view,
        losses=if_set("loss_column", rules.read_losses.output.losses),
    output:
        metrics=report_table("results/{view}{study}/metrics.csv"),
        comparisons=report_table("results/{view}{study}/comparisons.csv"),
        segments=report_table("results/{view}{study}/segments.csv"),
        decisions=report_table("results/{view}{study}/decisions.csv"),
        capacity=report_table("results/{view}{study}/capacity.csv"),
        calibration=report_table("results/{view}{study}/calibration.csv"),
        reliability=report_table("results/{view}{study}/reliability.csv"),
        backtests=report_table("results/{view}{study}/backtests.csv"),
        quantiles=report_table("results/{view}{study}/quantiles.csv"),
        orders=report_table("results/{view}{study}/orders.csv"),
        splits=report_table("results/{view}{study}/splits.csv"),
        checks=report_table("results/{view}{study}/checks.csv"),
    log:
        "results/{view}{study}/logs/evaluate.log",
    conda:
        "../envs/treetrial.yaml"
    resources:
        mem_mb=memory_for_data,
    params:
        decisions=study_part(DecisionSettings),
        features=study_part(FeatureSettings),
        planning=study_part(PlanningSettings),
        folds=study_key("cross_validation"),
        models=models_in_view,
        fingerprint=fingerprint("evaluate_study"),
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
        "../envs/treetrial.yaml"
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
        importances=importances_of,
        costs=costs_of,
        predictions=predictions_in_view,
        dataset=rules.build_features.output.dataset,
    output:
        **{name: report_table(f"results/{{study}}/{name}.csv") for name in EXPERIMENT_TABLES},
        curves=report_table("results/{study}/curves.csv"),
        confusion=report_table("results/{study}/confusion.csv"),
        weights=report_table("results/{study}/weights.csv"),
        correlations=report_table("results/{study}/correlations.csv"),
        settings=report_table("results/{study}/settings.csv"),
        importances=report_table("results/{study}/importances.csv"),
        failures="results/{study}/work/failures.csv",
        costs=report_table("results/{study}/timings/costs.csv"),
    log:
        "results/{study}/logs/details.log",
    conda:
        "../envs/treetrial.yaml"
    resources:
        mem_mb=memory_for_data,
    params:
        optional=["importances", *EXPERIMENT_TABLES],
        models=models_in_view,
        fingerprint=fingerprint("gather_details"),
    script:
        "../scripts/gather_details.py"


rule save_predictor:
    """Record what `treetrial predict` needs besides the models."""
    input:
        predictions=predictions_in_view,
        losses=if_set("loss_column", rules.read_losses.output.losses),
        models=saved_models_in_study,
        refit=if_set("refits", rules.refit_winner.output.predictions),
        tables=expand(rules.evaluate_study.output, view="", allow_missing=True),
        dataset=rules.build_features.output.dataset,
        table=rules.type_table.output.table,
    output:
        predictor="results/{study}/work/models/manifest.json",
        history="results/{study}/work/models/history.parquet",
    log:
        "results/{study}/logs/predictor.log",
    conda:
        "../envs/treetrial.yaml"
    resources:
        mem_mb=memory_for_data,
    params:
        study=study_as_given,
        data=data_with_digest,
        fingerprint=fingerprint("save_predictor"),
    script:
        "../scripts/save_predictor.py"


rule publish_run:
    """Serve a complete run. Its folder is no output, since Snakemake deletes those before a job."""
    input:
        predictor=rules.save_predictor.output.predictor,
        history=rules.save_predictor.output.history,
        models=saved_models_in_study,
        predictions=predictions_in_view,
    output:
        published="results/{study}/work/published.json",
    log:
        "results/{study}/logs/publish.log",
    conda:
        "../envs/treetrial.yaml"
    resources:
        mem_mb=sizing.PROCESS_MB,
    params:
        writes=served_folder,
        owner=study_file,
        fingerprint=fingerprint("publish_run"),
    script:
        "../scripts/publish_run.py"


rule evaluate:
    """The result tables, and the model that `treetrial predict` serves."""
    input:
        for_each_study(rules.evaluate_study.output),
        for_each_study(rules.gather_details.output),
        for_each_study(rules.publish_run.output),
        rules.train.input,
