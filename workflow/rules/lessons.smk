# Run one lesson's experiment, and judge its claims.
rule run_lesson:
    input:
        ticket=this_run.ticket(tickets.lesson),
    output:
        table="results/lessons/{lesson}.csv",
        verdicts="results/lessons/verdicts/{lesson}.csv",
        figure="results/lessons/{lesson}.svg",
    log:
        "results/lessons/logs/{lesson}.log",
    wildcard_constraints:
        lesson=any_of(LESSONS),
    threads: lesson_threads
    resources:
        mem_mb=sizing.PROCESS_MB,
    run:
        this_run.job(input, output, log, threads)


# Set the hand examples and the lessons out as a course.
rule write_course:
    input:
        ticket=this_run.ticket(tickets.course),
        lessons=expand(rules.run_lesson.output, lesson=LESSONS),
        examples=rules.work_hand_examples.output.tables,
    output:
        page="results/lessons/index.html",
    log:
        "results/lessons/logs/course.log",
    resources:
        mem_mb=sizing.PROCESS_MB,
    run:
        this_run.job(input, output, log)


rule lessons:
    input:
        rules.write_course.output,
        rules.write_course.input.lessons,
