"""No result is built from other data than the run's digest names."""

import hashlib
import json
import os

import pytest
from helpers import claims_table
from treetrial.pipeline.job import Job

from treetrial.config.study import Study
from treetrial.digests import data_digest
from treetrial.errors import InputError
from treetrial.pipeline import sizing, tickets
from treetrial.pipeline.plan import Plan
from treetrial.pipeline.verifying import unchanged
from treetrial.pipeline.workers import Workers

STUDY = "task: classification\ndata: d.csv\ntarget: outcome\ncosts: {review: 1, loss: amount}"


def test_each_job_that_reads_the_data_checks_its_digest(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write("s.yaml", STUDY)
    claims_table().to_csv("d.csv", index=False)
    plan, workers = Plan({"studies": "s.yaml", "published": {}}), Workers()

    def run(make):
        project.write("ticket.json", json.dumps({"job": make(plan, "s")}))
        return workers.run(Job({"ticket": "ticket.json"}, {"table": "t.parquet"}, "log", 1))

    claims_table(seed=1).to_csv("d.csv", index=False)
    for make in tickets.table, tickets.losses:
        assert "d.csv changed during the run" in run(make).cause
    claims_table().to_csv("d.csv", index=False)
    assert run(tickets.table) is None
    workers.close()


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
