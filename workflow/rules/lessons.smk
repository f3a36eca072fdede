rule run_lesson:
    """Run one lesson's experiment, and judge its claims."""
    output:
        table=report("results/lessons/{lesson}.csv", category="Lessons"),
        verdicts="results/lessons/verdicts/{lesson}.csv",
        figure=report("results/lessons/{lesson}.svg", category="Lessons"),
    log:
        "results/lessons/logs/{lesson}.log",
    wildcard_constraints:
        lesson=any_of(LESSONS),
    conda:
        ENVIRONMENT
    threads: branch(evaluate("{lesson} == 'replication'"), then=8, otherwise=1)
    params:
        tiny=plan.tiny_lessons,
        fingerprint=fingerprint("run_lesson", lesson_sources, "lightgbm"),
    script:
        "../scripts/article/run_lesson.py"


rule write_course:
    """Set the hand examples and the lessons out as a course."""
    input:
        lessons=expand(rules.run_lesson.output, lesson=LESSONS),
        examples=rules.work_hand_examples.output.tables,
    output:
        page="results/lessons/index.html",
    log:
        "results/lessons/logs/course.log",
    conda:
        ENVIRONMENT
    params:
        fingerprint=fingerprint("write_course", *map(module_of, LESSONS)),
    script:
        "../scripts/article/write_course.py"


rule lessons:
    """The lessons and their course page."""
    input:
        rules.write_course.output,
        rules.write_course.input.lessons,
