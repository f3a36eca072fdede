configfile: Path(workflow.snakefile).parent / "config/config.yaml"


# Each rule runs the script of its name in workflow/scripts, which calls the package.
include: "workflow/rules/common.smk"
include: "workflow/rules/params.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/experiments.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/claims.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/lessons.smk"
include: "workflow/rules/reproduce.smk"


rule all:
    """Every stage of every study."""
    default_target: True
    input:
        rules.report.input,
