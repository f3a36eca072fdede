"""No result is built from other data than the run's digest names."""

import hashlib
import os

import pytest
from helpers import ROOT, claims_table

from treetrial.digests import data_digest
from treetrial.errors import InputError
from treetrial.experiments.registry import Study
from treetrial.pipeline import sizing
from treetrial.pipeline.plan import Plan
from treetrial.pipeline.verifying import unchanged

STUDY = "task: classification\ndata: d.csv\ntarget: outcome\ncosts: {review: 1, loss: amount}"


def test_each_job_that_reads_the_data_checks_its_digest(project):
    project.write("s.yaml", STUDY)
    claims_table().to_csv(project.folder / "d.csv", index=False)
    claims_table(seed=1).to_csv(project.folder / "other.csv", index=False)
    # This workflow changes the data once treetrial has taken its digest.
    project.write(
        "Changing",
        f"include: {str(ROOT / 'Snakefile')!r}\nonstart: shell('cp other.csv d.csv')\n",
    )

    def run(target):
        claims_table().to_csv(project.folder / "d.csv", index=False)
        options = "-s", "Changing", "-c1", target, "--config", "studies=s.yaml"
        return project.command("-m", "snakemake", *options).stderr

    assert "d.csv changed during the run" in run("data")
    claims_table().to_csv(project.folder / "d.csv", index=False)
    assert project.run("s.yaml", "features") == {"table", "features"}
    assert "d.csv changed during the run" in run("results/s/work/losses.json")


def test_a_change_that_is_undone_while_the_job_reads_is_noticed(tmp_path):
    (data := tmp_path / "d.csv").write_text("a")
    assert data_digest(data) == hashlib.sha256(b"a").hexdigest()
    before = data.stat()
    with pytest.raises(InputError, match="changed during"), unchanged(data, data_digest(data)):
        # The file system's clock ticks in milliseconds.
        while data.stat().st_ctime_ns == before.st_ctime_ns:
            data.write_text("b")
        data.write_text("a")
        os.utime(data, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_folder_is_its_part_files(tmp_path):
    folder = tmp_path / "_export"
    for name in "year=1/a.parquet", "b.parquet", "_SUCCESS", "_temporary/c.parquet", ".b.crc":
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("12345")
    study, digest = Study(task="regression", data=str(folder), target="y"), data_digest(folder)
    assert sizing.text_bytes(study) == 10 * sizing.TEXT_PER_BYTE
    with unchanged(folder, digest):
        (folder / "_temporary/c.parquet").write_text("6")
    assert data_digest(folder) == digest
    with pytest.raises(InputError, match="changed during"), unchanged(folder, digest):
        (folder / "year=1").rename(folder / "year=2")
    assert data_digest(folder) != digest


def test_a_folder_of_data_cannot_hold_the_results(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write("s.yaml", STUDY.replace("d.csv", "."))
    with pytest.raises(InputError, match="where this run writes"):
        Plan({"studies": "s.yaml", "published": {}})
