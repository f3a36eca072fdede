# Lay the tables out for reading.
rule write_summary:
    input:
        ticket=this_run.ticket(tickets.summary),
        tables=rules.evaluate_study.output,
    output:
        summary="results/{view}{study}/summary.md",
        headline="results/{view}{study}/work/headline.txt",
    log:
        "results/{view}{study}/logs/summary.log",
    resources:
        mem_mb=sizing.PROCESS_MB,
    run:
        this_run.job(input, output, log)


# Record the resolved study, the versions and the digests.
rule write_manifest:
    input:
        ticket=this_run.ticket(tickets.manifest),
        csv=if_set("is_generated", rules.generate_data.output.csv),
        tables=expand(rules.evaluate_study.output, view="", allow_missing=True),
    output:
        manifest="results/{study}/manifest.json",
    log:
        "results/{study}/logs/manifest.log",
    resources:
        mem_mb=sizing.PROCESS_MB,
    run:
        this_run.job(input, output, log)


# One page for the study, with its plots inside.
rule write_page:
    input:
        ticket=this_run.ticket(tickets.page),
        tables=expand(rules.evaluate_study.output, view="", allow_missing=True),
        details=rules.gather_details.output,
        manifest=rules.write_manifest.output.manifest,
    output:
        page="results/{study}/report.html",
    log:
        "results/{study}/logs/page.log",
    resources:
        mem_mb=sizing.PROCESS_MB,
    run:
        this_run.job(input, output, log)


# One page over all the studies, and the claims.
rule write_index:
    input:
        ticket=this_run.ticket(tickets.index),
        headlines=for_each_study(rules.write_summary.output.headline),
        claims=rules.claims.input if plan.covers_article else [],
    output:
        index="results/index.html",
    log:
        "results/logs/index.log",
    resources:
        mem_mb=sizing.PROCESS_MB,
    run:
        this_run.job(input, output, log)


rule report:
    input:
        rules.evaluate.input,
        rules.write_index.output,
        rules.claims.input if plan.covers_article else [],
        for_each_study(rules.write_page.output),
        for_each_study(rules.write_summary.output),
        for_each_study(rules.write_manifest.output),


rule article:
    input:
        for_each_study(rules.evaluate_study.output, view="article/"),
        for_each_study(rules.write_summary.output, view="article/"),
