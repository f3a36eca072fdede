rule write_summary:
    """Lay the tables out for reading."""
    input:
        tables=rules.evaluate_study.output,
    output:
        summary="results/{view}{study}/summary.md",
        headline="results/{view}{study}/work/headline.txt",
    log:
        "results/{view}{study}/logs/summary.log",
    conda:
        ENVIRONMENT
    params:
        fingerprint=fingerprint("write_summary", model_modules),
    script:
        "../scripts/report/write_summary.py"


rule write_manifest:
    """Record the resolved study, the versions and the digests."""
    input:
        csv=if_set("is_generated", rules.generate_data.output.csv),
        tables=expand(rules.evaluate_study.output, view="", allow_missing=True),
    output:
        manifest="results/{study}/manifest.json",
    log:
        "results/{study}/logs/manifest.log",
    conda:
        ENVIRONMENT
    params:
        record=record_of,
        fingerprint=fingerprint("write_manifest"),
    script:
        "../scripts/report/write_manifest.py"


rule write_page:
    """One page for the study, with its plots inside."""
    input:
        tables=expand(rules.evaluate_study.output, view="", allow_missing=True),
        details=rules.gather_details.output,
        manifest=rules.write_manifest.output.manifest,
    output:
        page=report("results/{study}/report.html", category="{study}"),
    log:
        "results/{study}/logs/page.log",
    conda:
        ENVIRONMENT
    params:
        fingerprint=fingerprint("write_page", model_modules),
    script:
        "../scripts/report/write_page.py"


rule write_index:
    """One page over all the studies, and the claims."""
    input:
        headlines=for_each_study(rules.write_summary.output.headline),
        claims=rules.claims.input if plan.covers_article else [],
    output:
        index="results/index.html",
    log:
        "results/logs/index.log",
    conda:
        ENVIRONMENT
    params:
        studies=sorted({*plan.studies, *EARLIER_STUDIES}),
        earlier=EARLIER_STUDIES,
        lessons=(plan.root / "results/lessons/index.html").exists(),
        fingerprint=fingerprint("write_index"),
    script:
        "../scripts/report/write_index.py"


rule report:
    """The pages, the summaries and the manifests."""
    input:
        rules.evaluate.input,
        rules.write_index.output,
        rules.claims.input if plan.covers_article else [],
        for_each_study(rules.write_page.output),
        for_each_study(rules.write_summary.output),
        for_each_study(rules.write_manifest.output),


rule article:
    """The library models alone, in results/article/."""
    input:
        for_each_study(rules.evaluate_study.output, view="article/"),
        for_each_study(rules.write_summary.output, view="article/"),
