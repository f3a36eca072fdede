# Fit one model under every condition, and save it and its predictions.
rule train_model:
    input:
        ticket=this_run.ticket(tickets.train),
        dataset=rules.build_features.output.dataset,
    output:
        predictions="results/{study}/predictions/{model}.parquet",
        model=directory("results/{study}/models/{model}"),
    log:
        "results/{study}/logs/train_{model}.log",
    threads: training_threads
    run:
        this_run.job(input, output, log, threads)


rule train:
    input:
        [predictions_of(study) for study in plan.studies],
