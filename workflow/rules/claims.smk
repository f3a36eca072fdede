rule work_hand_examples:
    """Work the articles' hand examples with the learners' own functions."""
    input:
        external(HAND_FILES),
    output:
        tables=directory("results/hand/tables"),
        figures="results/hand/figures.json",
    log:
        "results/logs/hand.log",
    conda:
        ENVIRONMENT
    params:
        fingerprint=fingerprint("work_hand_examples", *HAND_FILES),
    script:
        "../scripts/article/work_hand_examples.py"


rule compare_with_libraries:
    """Set each learner beside the library that it explains."""
    output:
        parity=report("results/parity.csv", category="Article"),
    log:
        "results/logs/parity.log",
    conda:
        ENVIRONMENT
    params:
        fingerprint=fingerprint("compare_with_libraries"),
    script:
        "../scripts/article/compare_with_libraries.py"


rule check_claims:
    """Recompute the published numbers. An unexpected status fails the build."""
    input:
        tables=expand(rules.evaluate_study.output, study=plan.claimed, view="article/"),
        predictions=[
            expand(PREDICTIONS, study=study, model=plan.models(study, "article/"))
            for study in plan.claimed
        ],
        published=external([CLAIMS]),
        hand=rules.work_hand_examples.output.figures,
    output:
        claims=report("results/claims.csv", category="Article"),
        headline="results/logs/claims_headline.txt",
    log:
        "results/logs/claims.log",
    conda:
        ENVIRONMENT
    params:
        fingerprint=fingerprint("check_claims", CLAIMS),
    script:
        "../scripts/article/check_claims.py"


rule claims:
    """The published numbers recomputed, the hand tables and the parity table."""
    input:
        rules.check_claims.output,
        rules.work_hand_examples.output,
        rules.compare_with_libraries.output,
