# Recompute the published numbers. An unexpected status fails the build.
rule check_claims:
    input:
        unpack(claimed_outputs),
        ticket=this_run.ticket(tickets.claims),
    output:
        claims="results/claims.csv",
        headline="results/logs/claims_headline.txt",
    log:
        "results/logs/claims.log",
    run:
        this_run.job(input, output, log)


rule claims:
    input:
        rules.check_claims.output,
