from pathlib import Path

from treetrial.config.study import Study
from treetrial.digests import content_digest
from treetrial.evaluation.predictions import EVERY_SPLIT, load_predictions
from treetrial.evaluation.results import Results
from treetrial.features.dataset import Dataset
from treetrial.features.pipeline import FeaturePipeline
from treetrial.files import read_parquet, write_parquet, write_text
from treetrial.serving.manifest import Manifest
from treetrial.serving.saving import describe_run
from treetrial.tasks.classification.thresholds import ThresholdSelector

dataset, study = Dataset.load(Path(snakemake.input.dataset)), Study(**snakemake.params.study)
table, about = read_parquet(Path(snakemake.input.table))
results = Results.load(Path(snakemake.input.tables[0]).parent)
losses, about_losses = next((read_parquet(Path(p)) for p in snakemake.input.losses), (None, {}))
selector = ThresholdSelector.of(study, dataset, None if losses is None else losses["loss"])
scored = load_predictions(map(Path, snakemake.input.predictions), EVERY_SPLIT)
refit = next(load_predictions(map(Path, snakemake.input.refit)), None)
history = Path(snakemake.output.history)
write_parquet(table if study.task == "forecast" else table[:0], {}, history)
saved = [*map(Path, snakemake.input.models), history]
pipeline = FeaturePipeline(**(about | about_losses)["pipeline"])
predictor = Manifest(
    study=snakemake.params.study,
    data=snakemake.params.data["digest"],
    digests={path.name: content_digest(path) for path in saved},
    refit=selector.policy(refit, refit) if refit else None,
    usual_loss=about_losses.get("usual", 0),
    **describe_run(results, pipeline, dataset, table, scored, selector, study),
)
write_text(predictor.model_dump_json(indent=1), Path(snakemake.output.predictor))
