from pathlib import Path

from treetrial.evaluation.results import Results
from treetrial.files import write_text
from treetrial.report.summary import headline, summary

study, results = snakemake.wildcards.study, Results.load(Path(snakemake.output.summary).parent)
write_text(summary(study, results), Path(snakemake.output.summary))
write_text(f"{study}: {headline(results)}", Path(snakemake.output.headline))
