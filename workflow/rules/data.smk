rule generate_data:
    """Draw a synthetic table, and keep the truth behind it for the oracle."""
    output:
        csv="data/{study}.csv",
        checksum="data/.{study}.sha256",
        truth="results/{study}/work/truth.parquet",
    log:
        "results/{study}/logs/generate.log",
    wildcard_constraints:
        study=any_of(plan.generated),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_for_data,
    params:
        generator=study_key("data"),
        fingerprint=fingerprint("generate_data"),
    script:
        "../scripts/generate_data.py"


rule type_table:
    """Type and validate the table."""
    input:
        data=data_file,
        lookups=lookup_files,
    output:
        table="results/{study}/work/table.parquet",
    log:
        "results/{study}/logs/table.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_for_data,
    params:
        settings=study_part(TableSettings),
        data=data_with_digest,
        fingerprint=fingerprint("type_table"),
    script:
        "../scripts/type_table.py"


rule data:
    """The generated files and the typed tables."""
    input:
        for_each_study(rules.type_table.output),
