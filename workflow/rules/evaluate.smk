# Compute the tables from saved predictions.
rule evaluate_study:
    input:
        ticket=this_run.ticket(tickets.evaluate),
        predictions=predictions_in_view,
        dataset=rules.build_features.output.dataset,
        table=rules.type_table.output.table,
        notes=notes_in_view,
    output:
        metrics="results/{view}{study}/metrics.csv",
        comparisons="results/{view}{study}/comparisons.csv",
        segments="results/{view}{study}/segments.csv",
        decisions="results/{view}{study}/decisions.csv",
        splits="results/{view}{study}/splits.csv",
        checks="results/{view}{study}/checks.csv",
    log:
        "results/{view}{study}/logs/evaluate.log",
    run:
        this_run.job(input, output, log)


# Compute the points behind the plots.
rule trace_curves:
    input:
        ticket=this_run.ticket(tickets.curves),
        predictions=predictions_in_view,
        dataset=rules.build_features.output.dataset,
        table=rules.type_table.output.table,
    output:
        curves="results/{study}/curves.csv",
        confusion="results/{study}/confusion.csv",
    log:
        "results/{study}/logs/curves.log",
    run:
        this_run.job(input, output, log)


# Record what `treetrial predict` needs besides the models.
rule save_predictor:
    input:
        ticket=this_run.ticket(tickets.predictor),
        predictions=predictions_in_view,
        tables=expand(rules.evaluate_study.output, view="", allow_missing=True),
        dataset=rules.build_features.output.dataset,
        table=rules.type_table.output.table,
    output:
        predictor="results/{study}/models/manifest.json",
        history="results/{study}/models/history.parquet",
    log:
        "results/{study}/logs/predictor.log",
    run:
        this_run.job(input, output, log)


rule evaluate:
    input:
        for_each_study(rules.evaluate_study.output),
        for_each_study(rules.trace_curves.output),
        for_each_study(rules.save_predictor.output),
        [saved_models_of(study) for study in plan.studies],
