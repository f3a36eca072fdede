# Build lags, split the rows and encode them.
rule build_features:
    input:
        ticket=this_run.ticket(tickets.features),
        table=rules.type_table.output.table,
        truth=if_set("is_generated", rules.generate_data.output.truth),
    output:
        dataset="results/{study}/work/features.parquet",
        checks="results/{study}/work/checks.json",
    log:
        "results/{study}/logs/features.log",
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log)


# Look for columns and rows that would make the scores too good.
rule find_leaks:
    input:
        ticket=this_run.ticket(tickets.leaks),
        dataset=rules.build_features.output.dataset,
    output:
        alarms="results/{study}/work/alarms.json",
    log:
        "results/{study}/logs/leaks.log",
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log)


# Read the column of losses by itself, so that naming another retrains nothing.
rule read_losses:
    input:
        ticket=this_run.ticket(tickets.losses),
        table=rules.type_table.output.table,
        dataset=rules.build_features.output.dataset,
    output:
        losses="results/{study}/work/losses.parquet",
        checks="results/{study}/work/losses.json",
    log:
        "results/{study}/logs/losses.log",
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log)


rule features:
    input:
        for_each_study(rules.build_features.output),
