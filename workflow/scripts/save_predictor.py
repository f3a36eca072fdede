from dataclasses import replace
from pathlib import Path

from treetrial.evaluation.predictions import EVERY_SPLIT, load_predictions
from treetrial.evaluation.results import Results
from treetrial.experiments.registry import Study
from treetrial.features.dataset import Dataset
from treetrial.features.pipeline import FeaturePipeline
from treetrial.files import read_parquet, write_parquet, write_text
from treetrial.serving.saving import describe_run
from treetrial.tasks.base import TrainedStudy
from treetrial.tasks.registry import task_for

dataset, study = Dataset.load(Path(snakemake.input.dataset)), Study(**snakemake.params.study)
table, _ = read_parquet(Path(snakemake.input.table))
scored = list(load_predictions(map(Path, snakemake.input.predictions), EVERY_SPLIT))
run, usual_loss = TrainedStudy(study, dataset, table, scored), 0
for losses, about in map(read_parquet, map(Path, snakemake.input.losses)):
    dataset, usual_loss = (
        replace(dataset, pipeline=FeaturePipeline(**about["pipeline"])),
        about["usual"],
    )
    run = replace(run, dataset=dataset, losses=losses["loss"])
history = Path(snakemake.output.history)
write_parquet(task_for(study.task).history(table, dataset.pipeline, study), {}, history)
results = Results.load(Path(snakemake.input.tables[0]).parent)
refit = next(load_predictions(map(Path, snakemake.input.refit)), None)
saved, digest = [*map(Path, snakemake.input.models), history], snakemake.params.data["digest"]
manifest = describe_run(run, study, results, refit, saved, digest, usual_loss)
write_text(manifest.model_dump_json(indent=1), Path(snakemake.output.predictor))
