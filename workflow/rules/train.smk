# Search one model's parameters, on the study's folds.
rule tune_model:
    input:
        ticket=this_run.ticket(tickets.tune),
        dataset=rules.build_features.output.dataset,
    output:
        trials="results/{study}/trials/{model}.json",
    log:
        "results/{study}/logs/tune_{model}.log",
    threads: threads_for_data
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log, threads)


# Fit one model under every condition, and save it and its predictions.
rule train_model:
    input:
        ticket=this_run.ticket(tickets.train),
        dataset=rules.build_features.output.dataset,
        trials=trials_of,
    output:
        predictions=PREDICTIONS,
        model=directory(SAVED_MODEL),
        costs="results/{study}/timings/{model}.json",
    log:
        "results/{study}/logs/train_{model}.log",
    wildcard_constraints:
        model=any_of(name for name in MODELS if name not in ENSEMBLES),
    threads: threads_for_data
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log, threads)


# Average, blend or stack the models' out-of-fold predictions.
rule combine_models:
    input:
        ticket=this_run.ticket(tickets.combine),
        dataset=rules.build_features.output.dataset,
        members=members_of,
    output:
        predictions=PREDICTIONS,
        model=directory(SAVED_MODEL),
    log:
        "results/{study}/logs/combine_{model}.log",
    wildcard_constraints:
        model=any_of(ENSEMBLES),
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log)


# Fit the winner again on every labelled row, for `treetrial predict`.
rule refit_winner:
    input:
        ticket=this_run.ticket(tickets.refit),
        dataset=rules.build_features.output.dataset,
        predictions=predictions_in_view,
    output:
        model=directory("results/{study}/work/models/refit"),
        predictions="results/{study}/work/refit.parquet",
    log:
        "results/{study}/logs/refit.log",
    threads: threads_for_refit
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log, threads)


rule train:
    input:
        [predictions_of(study) + saved_models_of(study) for study in plan.studies],
