"""What treetrial adds to Snakemake, and why. No other file alters it or uses its private names.

Snakemake's own triggers decide what reruns. They would leave a stale result in two kinds of case.

1. They do not see an edited import, a library upgrade, or new data with an old timestamp. So each
   rule has a `fingerprint` of its code and libraries among its params, and a rule that reads a file
   that no job writes has the file's digest there. Params are compared without their names, so two
   that could swap values share one dict.
2. They trust a file that is cut short or altered, pass over a missing one that no job asks for, and
   forget old params with `.snakemake/`. So a job is forced if Snakemake has no record of it, or if
   its files do not match the checksums that it left.
"""

import sys
from functools import partial
from inspect import signature
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from snakemake.script import script

from treetrial.errors import InputError
from treetrial.pipeline import checksums, console
from treetrial.pipeline.plan import Plan
from treetrial.pipeline.run import Run, own_jobs, written_by
from treetrial.terminal import escape_unprintable


def attach(workflow: Any, config: dict[str, Any]) -> Plan:
    """Read the studies, and hook into the workflow. Nothing is written until jobs are to run."""
    escape_unprintable()
    # A module is parsed once for each `use rule` that names it.
    if not hasattr(workflow, "treetrial_run"):
        workflow.treetrial_run = Run(workflow.resource_settings.cores or 1)
        _extend_dag_building(workflow, workflow.treetrial_run)
    # The `script:` directive compiles to a call of this name.
    workflow.globals["script"] = lambda *given: _run_script(workflow.treetrial_run, given)
    try:
        return Plan(config, Path(workflow.modifier.modify_path("results", "output")).parent)
    except (InputError, OSError) as error:
        console.stop(error)
    except UnicodeEncodeError as error:
        console.stop(f"this locale cannot spell the path {error.object}; set PYTHONUTF8=1")


def _run_script(run: Run, arguments: tuple[Any, ...]) -> None:
    """In a warm worker, unless the job needs something that only Snakemake's own process gives."""
    given = signature(script).bind(*arguments).arguments
    names = "input", "output", "params", "wildcards", "threads", "log"
    job = SimpleNamespace(**{name: given[name] for name in names})
    conda = given["conda_env"]
    python = Path(conda, "bin/python") if conda else Path(sys.executable)
    special = given["container_img"] or given["env_modules"] or given["bench_record"]
    if special or not python.exists():
        script(*arguments)
        checksums.record(job.log[0], written_by(job))
    else:
        folder = given["basedir"].get_path_or_uri(secret_free=True)
        run.script(Path(folder, given["path"]).resolve(), job, python)


def _extend_dag_building(workflow: Any, run: Run) -> None:
    """A module's own `onstart` and `onsuccess` never fire, and none does with nothing to do."""
    build_dag = workflow._build_dag

    def extended() -> None:
        executes = workflow.executor_plugin and workflow.is_main_process and not workflow.dryrun
        if starts := executes and not run.has_lock:
            run.lock()
        _spare_pandas(workflow.persistence)
        _allow_data_from_the_future(workflow.dag)
        build_dag()
        if workflow.is_main_process:
            _force_damaged_jobs(workflow)
        if starts:
            run.watch(workflow.dag, workflow.touch)
            workflow._onstart = partial(_call_first, run.start, workflow._onstart)
            workflow._onsuccess = partial(_call_first, run.finish, workflow._onsuccess)

    workflow._build_dag = extended


def _call_first(ours: Any, handler: Any, log: Any) -> None:
    ours()
    handler(log)


def _force_damaged_jobs(workflow: Any) -> None:
    dag, is_recorded = workflow.dag, workflow.persistence.has_metadata
    # A job that runs anyway keeps Snakemake's own reason.
    idle = [job for job in own_jobs(dag.jobs) if not dag.needrun(job)]
    if damaged := [job for job in idle if not (is_recorded(job) and checksums.match(job.log[0]))]:
        dag.forcefiles.update(path for job in damaged for path in job.output)
        workflow.async_run(dag.update_needrun())


def _spare_pandas(persistence: Any) -> None:
    """Snakemake imports pandas to ask if a param is a data frame. Until it is imported, none is."""
    either, plain = persistence._serialize_param_pandas, persistence._serialize_param_builtin
    persistence._serialize_param_pandas = lambda value: (
        either(value) if "pandas" in sys.modules else plain(value)
    )


def _allow_data_from_the_future(dag: Any) -> None:
    """Snakemake fails a job whose output is older than an input, even than an `ancient` one."""
    check = dag.check_output_mtime

    async def unless_ancient(job: Any, outputs: Any) -> None:
        if not any(path.is_ancient for path in job.input):
            await check(job, outputs)

    dag.check_output_mtime = unless_ancient
