rule build_features:
    """Build lags, split the rows and encode them."""
    input:
        table=rules.type_table.output.table,
        truth=if_set("is_generated", rules.generate_data.output.truth),
    output:
        dataset="results/{study}/work/features.parquet",
        checks="results/{study}/work/checks.json",
    log:
        "results/{study}/logs/features.log",
    conda:
        ENVIRONMENT
    threads: threads_for_refit
    resources:
        mem_mb=memory_for_data,
    params:
        settings=study_part(FeatureSettings),
        fingerprint=fingerprint("build_features", selection_modules, pretrained_files),
    script:
        "../scripts/build_features.py"


rule find_leaks:
    """Look for columns and rows that would make the scores too good."""
    input:
        dataset=rules.build_features.output.dataset,
    output:
        alarms="results/{study}/work/alarms.json",
    log:
        "results/{study}/logs/leaks.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_for_data,
    params:
        settings=study_part(FeatureSettings),
        fingerprint=fingerprint("find_leaks"),
    script:
        "../scripts/find_leaks.py"


rule read_losses:
    """Read the column of losses by itself, so that naming another retrains nothing."""
    input:
        data=data_file,
        lookups=lookup_files,
        dataset=rules.build_features.output.dataset,
    output:
        losses="results/{study}/work/losses.parquet",
        checks="results/{study}/work/losses.json",
    log:
        "results/{study}/logs/losses.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_for_data,
    params:
        settings=study_part(TableSettings),
        column=study_key("loss_column"),
        data=data_with_digest,
        fingerprint=fingerprint("read_losses"),
    script:
        "../scripts/read_losses.py"


rule features:
    """Lags, splits and encoding."""
    input:
        for_each_study(rules.build_features.output),
