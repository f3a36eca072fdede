for experiment in EXPERIMENTS:
    suffix = "_{model}" if experiment.per_model else ""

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
            name=experiment.name,
            settings=study_key(experiment.name),
            features=study_part(FeatureSettings),
            training=study_part(TrainingSettings),
            models=experiment_models,
            fingerprint=fingerprint("run_experiment", partial(experiment_modules, experiment)),
        script:
            "../scripts/run_experiment.py"
