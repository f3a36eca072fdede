# Compute the tables from saved predictions.
rule evaluate_study:
    input:
        ticket=this_run.ticket(tickets.evaluate),
        predictions=predictions_in_view,
        dataset=rules.build_features.output.dataset,
        checks=rules.build_features.output.checks,
    output:
        metrics="results/{view}{study}/metrics.csv",
        decisions="results/{view}{study}/decisions.csv",
        splits="results/{view}{study}/splits.csv",
        checks="results/{view}{study}/checks.csv",
    log:
        "results/{view}{study}/logs/evaluate.log",
    run:
        this_run.job(input, output, log)


rule evaluate:
    input:
        for_each_study(rules.evaluate_study.output),
