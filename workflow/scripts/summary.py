from treetrial.evaluation.results import Results
from treetrial.files import write_text
from treetrial.pipeline.job import Job
from treetrial.report.summary import headline, summary


def main(job: Job) -> None:
    study, results = job.ticket["study"], Results.load(job.output("summary").parent)
    write_text(summary(study, results), job.output("summary"))
    write_text(f"{study}: {headline(results)}", job.output("headline"))
