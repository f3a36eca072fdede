# Draw a synthetic table, and keep the truth behind it for the oracle.
rule generate_data:
    input:
        ticket=this_run.ticket(tickets.generate),
    output:
        csv="data/{study}.csv",
        receipt="data/.{study}.sha256",
        truth="results/{study}/work/truth.parquet",
    log:
        "results/{study}/logs/generate.log",
    wildcard_constraints:
        study=any_of(plan.generated),
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log)


# Type and validate the table. A user's file is tracked by its digest, in the ticket.
rule type_table:
    input:
        ticket=this_run.ticket(tickets.table),
        csv=if_set("is_generated", rules.generate_data.output.csv),
    output:
        table="results/{study}/work/table.parquet",
    log:
        "results/{study}/logs/table.log",
    resources:
        mem_mb=memory_for_data,
    run:
        this_run.job(input, output, log)


rule data:
    input:
        for_each_study(rules.type_table.output),
