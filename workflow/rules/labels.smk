# Fit one model to labels spoilt in many ways.
rule sweep_labels:
    input:
        ticket=this_run.ticket(tickets.sweep),
        dataset=rules.build_features.output.dataset,
    output:
        sweep="results/{study}/work/sweeps/{model}.parquet",
    log:
        "results/{study}/logs/sweep_{model}.log",
    threads: threads_for_data
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log, threads)


# Rank the labels to recheck, and measure what dropping the suspects does.
rule audit_labels:
    input:
        ticket=this_run.ticket(tickets.audit),
        dataset=rules.build_features.output.dataset,
        table=rules.type_table.output.table,
    output:
        audit="results/{study}/work/audit.parquet",
        audit_effects="results/{study}/work/audit_effects.parquet",
    log:
        "results/{study}/logs/audit.log",
    threads: threads_for_data
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log, threads)


# Backtest each way of treating the periods that ran out of stock.
rule compare_stockouts:
    input:
        ticket=this_run.ticket(tickets.stockouts),
        table=rules.type_table.output.table,
    output:
        stockouts="results/{study}/work/stockouts.parquet",
    log:
        "results/{study}/logs/stockouts.log",
    threads: threads_for_data
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log, threads)
