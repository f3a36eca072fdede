from treetrial.evaluation.results import Results, read_result
from treetrial.files import read_json, write_text
from treetrial.pipeline.job import Job
from treetrial.report.page import study_page


def main(job: Job) -> None:
    results, manifest = Results.load(job.output("page").parent), read_json(job.input("manifest"))
    details = {path.stem: read_result(path) for path in job.input_list("details")}
    write_text(study_page(job.ticket["study"], results, details, manifest), job.output("page"))
