from dataclasses import replace
from pathlib import Path

from treetrial.evaluation.predictions import EVERY_SPLIT, load_predictions
from treetrial.evaluation.results import Results
from treetrial.experiments.registry import Study
from treetrial.features.dataset import Dataset
from treetrial.features.pipeline import FeaturePipeline
from treetrial.files import read_parquet, write_parquet, write_text
from treetrial.serving.saving import describe_run
from treetrial.serving.seen import seen_rows
from treetrial.tasks.base import TrainedStudy
from treetrial.tasks.registry import task_for

dataset, study = Dataset.load(Path(snakemake.input.dataset)), Study(**snakemake.params.study)
table, _ = read_parquet(Path(snakemake.input.table))
scored = list(load_predictions(map(Path, snakemake.input.predictions), EVERY_SPLIT))
losses, usual_loss = None, 0
for path in snakemake.input.losses:
    column, about = read_parquet(Path(path))
    losses, usual_loss = column["loss"], about["usual"]
    dataset = replace(dataset, pipeline=FeaturePipeline(**about["pipeline"]))
run = TrainedStudy(study, dataset, table, scored, losses)
history = task_for(study.task).history(table, dataset.pipeline, study)
write_parquet(history, {}, Path(snakemake.output.history))
write_parquet(seen_rows(dataset, table, study), {}, Path(snakemake.output.seen))
results = Results.load(Path(snakemake.input.tables[0]).parent)
refit = next(load_predictions(map(Path, snakemake.input.refit)), None)
saved = list(map(Path, [*snakemake.input.models, snakemake.output.history, snakemake.output.seen]))
digest = snakemake.params.data["digest"]
manifest = describe_run(run, study, results, refit, history, saved, digest, usual_loss)
write_text(manifest.model_dump_json(indent=1), Path(snakemake.output.predictor))
