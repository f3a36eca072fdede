# Compute the tables from saved predictions.
rule evaluate_study:
    input:
        ticket=this_run.ticket(tickets.evaluate),
        predictions=predictions_in_view,
        dataset=rules.build_features.output.dataset,
        table=rules.type_table.output.table,
        notes=notes_in_view,
        losses=if_set("loss_column", rules.read_losses.output.losses),
    output:
        metrics="results/{view}{study}/metrics.csv",
        comparisons="results/{view}{study}/comparisons.csv",
        segments="results/{view}{study}/segments.csv",
        decisions="results/{view}{study}/decisions.csv",
        capacity="results/{view}{study}/capacity.csv",
        calibration="results/{view}{study}/calibration.csv",
        reliability="results/{view}{study}/reliability.csv",
        backtests="results/{view}{study}/backtests.csv",
        quantiles="results/{view}{study}/quantiles.csv",
        orders="results/{view}{study}/orders.csv",
        splits="results/{view}{study}/splits.csv",
        checks="results/{view}{study}/checks.csv",
    log:
        "results/{view}{study}/logs/evaluate.log",
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log)


# Measure which columns one model relies on.
rule explain_model:
    input:
        ticket=this_run.ticket(tickets.explain),
        model=SAVED_MODEL,
        dataset=rules.build_features.output.dataset,
    output:
        importances="results/{study}/work/importances/{model}.parquet",
    log:
        "results/{study}/logs/explain_{model}.log",
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log)


# Compute the tables behind the plots and the later sections of the report.
rule gather_details:
    input:
        ticket=this_run.ticket(tickets.details),
        importances=importances_of,
        sweep=sweeps_of,
        audit=if_set("audit", rules.audit_labels.output.audit),
        audit_effects=if_set("audit", rules.audit_labels.output.audit_effects),
        stockouts=if_set("stockouts", rules.compare_stockouts.output.stockouts),
        costs=costs_of,
        predictions=predictions_in_view,
        dataset=rules.build_features.output.dataset,
    output:
        curves="results/{study}/curves.csv",
        confusion="results/{study}/confusion.csv",
        weights="results/{study}/weights.csv",
        correlations="results/{study}/correlations.csv",
        settings="results/{study}/settings.csv",
        importances="results/{study}/importances.csv",
        sweep="results/{study}/sweep.csv",
        audit="results/{study}/audit.csv",
        audit_effects="results/{study}/audit_effects.csv",
        stockouts="results/{study}/stockouts.csv",
        failures="results/{study}/work/failures.csv",
        costs="results/{study}/timings/costs.csv",
    log:
        "results/{study}/logs/details.log",
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log)


# Record what `treetrial predict` needs besides the models.
rule save_predictor:
    input:
        ticket=this_run.ticket(tickets.predictor),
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
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log)


# Copy a complete run into results/{study}/models, and serve it. That folder is no output, because
# Snakemake deletes outputs before their job starts.
rule publish_run:
    input:
        ticket=this_run.ticket(tickets.publish),
        predictor=rules.save_predictor.output.predictor,
        history=rules.save_predictor.output.history,
        models=saved_models_in_study,
        predictions=predictions_in_view,
    output:
        published=PUBLISHED,
    log:
        "results/{study}/logs/publish.log",
    resources:
        mem_mb=sizing.PROCESS_MB,
    run:
        this_run.job(input, output, log)


rule evaluate:
    input:
        for_each_study(rules.evaluate_study.output),
        for_each_study(rules.gather_details.output),
        for_each_study(rules.publish_run.output),
        rules.train.input,
