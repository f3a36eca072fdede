# Work the articles' hand examples with the learners' own functions.
rule work_hand_examples:
    input:
        ticket=this_run.ticket(tickets.hand),
    output:
        tables=directory("results/hand/tables"),
        figures="results/hand/figures.json",
    log:
        "results/logs/hand.log",
    resources:
        mem_mb=sizing.PROCESS_MB,
    run:
        this_run.job(input, output, log)


# Set each learner beside the library that it explains.
rule compare_with_libraries:
    input:
        ticket=this_run.ticket(tickets.parity),
    output:
        parity="results/parity.csv",
    log:
        "results/logs/parity.log",
    resources:
        mem_mb=sizing.PROCESS_MB,
    run:
        this_run.job(input, output, log)


# Recompute the published numbers. An unexpected status fails the build.
rule check_claims:
    input:
        unpack(claimed_outputs),
        ticket=this_run.ticket(tickets.claims),
        hand=rules.work_hand_examples.output.figures,
    output:
        claims="results/claims.csv",
        headline="results/logs/claims_headline.txt",
    log:
        "results/logs/claims.log",
    resources:
        mem_mb=sizing.PROCESS_MB,
    run:
        this_run.job(input, output, log)


rule claims:
    input:
        rules.check_claims.output,
        rules.work_hand_examples.output,
        rules.compare_with_libraries.output,
