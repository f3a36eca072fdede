from pathlib import Path

from treetrial.evaluation.results import Results, read_result
from treetrial.files import read_json, write_text
from treetrial.report.page import study_page

page, manifest = Path(snakemake.output.page), read_json(Path(snakemake.input.manifest))
results = Results.load(page.parent)
details = {path.stem: read_result(path) for path in map(Path, snakemake.input.details)}
write_text(study_page(snakemake.wildcards.study, results, details, manifest), page)
