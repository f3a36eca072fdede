from pathlib import Path

import pandas as pd

from treetrial.article.claims.studies import FIGURES
from treetrial.article.claims.verdicts import judge
from treetrial.config.paths import CLAIMS
from treetrial.evaluation.results import Results
from treetrial.files import read_json, write_csv, write_text
from treetrial.report.wording import tally

computed = {"hand": read_json(Path(snakemake.input.hand))}
for study in snakemake.params.studies:
    results = Results.load(Path(snakemake.input[f"{study}_tables"][0]).parent)
    predictions = list(map(Path, snakemake.input[f"{study}_predictions"]))
    computed[study] = FIGURES[study](results, predictions)
judged = judge(pd.read_csv(CLAIMS, dtype="str"), computed)
write_csv(judged, Path(snakemake.output.claims))
write_text(f"claims: {tally(judged)}.\n", Path(snakemake.output.headline))
