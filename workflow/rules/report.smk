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
    run:
        this_run.job(input, output, log)


# Record the resolved study, the versions and the digests.
rule write_manifest:
    input:
        ticket=this_run.ticket(tickets.manifest),
        csv=if_generated(rules.generate_data.output.csv),
        tables=expand(rules.evaluate_study.output, view="", allow_missing=True),
    output:
        manifest="results/{study}/manifest.json",
    log:
        "results/{study}/logs/manifest.log",
    run:
        this_run.job(input, output, log)


rule report:
    input:
        for_each_study(rules.evaluate_study.output),
        for_each_study(rules.write_summary.output),
        for_each_study(rules.write_manifest.output),


rule article:
    input:
        for_each_study(rules.evaluate_study.output, view="article/"),
        for_each_study(rules.write_summary.output, view="article/"),
