import pandas as pd

from treetrial.files import replacing, write_json, write_parquet
from treetrial.pipeline.job import Job


def main(job: Job) -> None:
    """Stand in for a job that failed, so that the jobs after it can run without its results."""
    for path in map(job.output, job.outputs):
        if path.suffix == ".parquet":
            write_parquet(
                pd.DataFrame(columns=["condition", "split"]), {"failure": job.failure}, path
            )
        elif path.suffix == ".json":
            write_json({"failure": job.failure}, path)
        else:
            with replacing(path) as folder:
                write_json({"failure": job.failure}, folder / "failure.json")
