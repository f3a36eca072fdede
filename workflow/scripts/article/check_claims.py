from pathlib import Path

import pandas as pd

from treetrial.article.claims.studies import FIGURES
from treetrial.article.claims.verdicts import judge
from treetrial.config.paths import CLAIMS
from treetrial.evaluation.results import Results
from treetrial.files import read_json, write_csv, write_text
from treetrial.report.wording import count_statuses

computed = {"hand": read_json(Path(snakemake.input.hand))}
for metrics in (path for path in map(Path, snakemake.input.tables) if path.stem == "metrics"):
    study, predictions = metrics.parent.name, map(Path, snakemake.input.predictions)
    own = [path for path in predictions if path.parts[-3] == study]
    computed[study] = FIGURES[study](Results.load(metrics.parent), own)
judged = judge(pd.read_csv(CLAIMS, dtype="str"), computed)
write_csv(judged, Path(snakemake.output.claims))
write_text(f"claims: {count_statuses(judged)}.\n", Path(snakemake.output.headline))
