from treetrial.config.study import FeatureSettings, TrainingSettings
from treetrial.evaluation.bootstrap import resample_test_rows
from treetrial.experiments.audit import audit
from treetrial.features.dataset import Dataset
from treetrial.files import read_parquet, write_parquet
from treetrial.pipeline.job import Job
from treetrial.training.effort import model_config


def main(job: Job) -> None:
    dataset, (table, _) = Dataset.load(job.input("dataset")), read_parquet(job.input("table"))
    study = TrainingSettings(**job.ticket["settings"])
    roles = FeatureSettings(**job.ticket["roles"])
    models = [
        model_config(dataset, name, params, study.seed, job.threads)
        for name, params in job.ticket["models"].items()
    ]
    suspects, effects = audit(
        dataset, models, study, job.ticket["share"], resample_test_rows(dataset, roles)
    )
    if roles.id:
        suspects.insert(3, "id", table[roles.id][suspects["row"]].array)
    write_parquet(suspects, {}, job.output("audit"))
    write_parquet(effects, {}, job.output("audit_effects"))
