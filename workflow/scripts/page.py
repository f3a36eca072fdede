from pathlib import Path

from treetrial.experiments.results import Results, read_result
from treetrial.files import read_json, write_text
from treetrial.pipeline.job import Job
from treetrial.report.page import study_page
from treetrial.report.plots import Plots


def main(job: Job) -> None:
    results, manifest = Results.load(job.output("page").parent), read_json(job.input("manifest"))
    study = manifest["study"]
    plots = Plots(
        results,
        read_result(job.input("curves")),
        read_result(job.input("confusion")),
        study["target"],
    )
    data = study["data"]
    source = Path(data).name if isinstance(data, str) else f"the {data['generator']} generator"
    page = study_page(job.ticket["study"], results, manifest, plots=list(plots), source=source)
    write_text(page, job.output("page"))
