# Build twice from nothing and compare. With no output, it runs every time that it is asked for.
rule reproduce:
    input:
        ticket=this_run.ticket(tickets.reproduce),
    log:
        "results/logs/reproduce.log",
    threads: 2
    resources:
        mem_mb=sizing.PROCESS_MB,
    run:
        this_run.job(input, output, log)
        print(Path(str(log)).read_text("utf-8").splitlines()[-2])
