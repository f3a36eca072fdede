rule reproduce:
    """Build twice from nothing and compare. With no output, it runs every time that it is asked for."""
    log:
        "results/logs/reproduce.log",
    conda:
        ENVIRONMENT
    threads: 2
    params:
        studies=tuple(map(str, plan.files.values())),
        fingerprint=fingerprint("reproduce"),
    script:
        "../scripts/article/reproduce.py"
