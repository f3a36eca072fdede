for experiment in EXPERIMENTS.values():
    suffix = "_{model}" if experiment.models == "each" else ""

    rule:
        """Run one experiment, in one job or in one for each model."""
        name:
            experiment.rule
        input:
            dataset=rules.build_features.output.dataset,
            table=rules.type_table.output.table,
        output:
            **{name: f"results/{{study}}/work/{name}{suffix}.parquet" for name in experiment.tables},
        log:
            f"results/{{study}}/logs/{experiment.name}{suffix}.log",
        conda:
            ENVIRONMENT
        threads: threads_for_data
        resources:
            mem_mb=memory_for_data,
        params:
            module=experiment.module,
            settings=study_key(experiment.name),
            study=study_part(FittingSettings),
            models=partial(experiment_models, experiment),
            fingerprint=fingerprint("run_experiment", partial(experiment_modules, experiment)),
        script:
            "../scripts/run_experiment.py"
