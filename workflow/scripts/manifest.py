from importlib.metadata import version

from treetrial.digests import file_digest
from treetrial.files import write_json
from treetrial.pipeline.job import Job


def main(job: Job) -> None:
    record = {"format": 1, "treetrial": version("treetrial")} | job.ticket["record"]
    record["data"] = record["data"] or file_digest(job.input_list("csv")[0])
    record["tables"] = {path.name: file_digest(path) for path in job.input_list("tables")}
    write_json(record, job.output("manifest"))
