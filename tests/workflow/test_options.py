"""Snakemake's options mean what they do in Snakemake, however they are spelt."""

import os
from pathlib import Path

import pytest
from snakemake.cli import parse_config

from treetrial.config.paths import PROFILES
from treetrial.experiments.registry import Study
from treetrial.pipeline import launching, sizing


@pytest.fixture
def parse(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(launching, "cpu_count", lambda: 7)
    project.write("s.yaml", "task: regression")
    return lambda line, **keys: launching.parse(line.split(), **keys)[1]


@pytest.mark.parametrize(
    "line", ["-j 3", "-j3", "--jobs 3", "--jobs=3", "-c 3", "-c3", "--cores=3", "-nj3", "--core 3"]
)
def test_cores(parse, line):
    options = parse(f"{line} s.yaml train")
    assert (options.cores, options.targets) == (3, ["train"])


def test_all_cores_are_those_that_the_process_may_use(parse, project):
    assert parse("").cores == parse("-j unlimited").cores == 7
    assert parse("--cores all", all_cores=True).cores == 7
    # joblib counts this limit along with a control group's quota and the affinity.
    project.env["LOKY_MAX_CPU_COUNT"] = "1"
    said = project.treetrial("run", "--cores=all", "--printshellcmds", "data/fraud.csv").stderr
    assert "Provided cores: 1 " in said


@pytest.mark.parametrize(
    "line", ["-C lessons=tiny", "-Clessons=tiny", "--config lessons=tiny", "--config=lessons=tiny"]
)
def test_config_values_join_the_studies(parse, line):
    expected = {"lessons": "tiny", "studies": [str(Path("s.yaml").absolute())]}
    for arguments in f"s.yaml {line}", f"{line} s.yaml":
        assert parse_config(parse(arguments).config) == expected


def test_other_yaml_files_are_not_taken_for_studies(parse, project):
    for name in "ab":
        project.write(f"{name}.yaml", "lessons: tiny")
    for option in "--configfile", "--configfiles":
        options = parse(f"{option} a.yaml b.yaml s.yaml")
        assert options.configfile == [Path("a.yaml"), Path("b.yaml")]
        assert len(parse_config(options.config)["studies"]) == 1
    for option in "-C", "--config":
        assert parse(f"{option} studies=s.yaml").config == ["studies=s.yaml"]
    assert parse_config(parse("s.yaml -C studies=fraud").config)["studies"][1:] == ["fraud"]


@pytest.mark.parametrize("line", ["-d x.yaml", "-dx.yaml", "--directory=x.yaml", "--dir x.yaml"])
def test_directory(parse, line):
    assert parse(f"s.yaml {line}").directory == Path("x.yaml")


def test_folders_named_like_a_profile_are_harmless(parse):
    for name in "default", "profiles/default":
        Path(name).mkdir(parents=True)
    assert parse("s.yaml").nolock


def test_a_profile_keeps_its_limits(parse, project):
    project.write("site.yaml", "cores: 3\nmax-jobs-per-timespan: 5/1m\nconfig: {lessons: tiny}")
    options = parse("s.yaml --profile site.yaml")
    rate = options.max_jobs_per_timespan
    assert (options.cores, rate.max_jobs, rate.timespan) == (3, 5, 60)
    assert parse_config(options.config).keys() == {"lessons", "studies"}
    assert parse("s.yaml").max_jobs_per_timespan is None


def test_the_slurm_profile_keeps_its_limits(parse):
    pytest.importorskip("snakemake_executor_plugin_slurm")
    for line in "--profile slurm", "--profile=slurm":
        options = parse(f"s.yaml {line} --default-resources runtime=240 slurm_partition=NAME")
        assert options.profile == [str(PROFILES / "slurm")]
        assert (options.jobs, options.cores, options.max_jobs_per_timespan.timespan) == (
            100,
            None,
            1,
        )


def test_the_refit_asks_by_size(project):
    project.write("s.yaml", "task: regression\ndata: d.csv\ntarget: y")
    project.write("d.csv", "")
    os.truncate(project.folder / "d.csv", 2_500_000)
    said = project.treetrial("run", "s.yaml", "results/s/work/refit.parquet", "-n", "-c64").stdout
    assert "threads: 3\n" in said.partition("rule refit_winner")[2]
    study = Study(task="regression", data=str(project.folder / "d.csv"), target="y")
    assert sizing.threads(study) == 1
