from treetrial.article.claims.hand import work_examples
from treetrial.config.paths import HAND_TABLES
from treetrial.files import write_csv, write_json
from treetrial.pipeline.job import Job


def main(job: Job) -> None:
    tables, figures = work_examples(HAND_TABLES)
    for name, table in tables.items():
        write_csv(table.round(9), job.output("tables") / f"{name}.csv")
    write_json(figures, job.output("figures"))
