from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, claims_table

STUDY = "task: classification\ndata: claims.csv\ntarget: outcome\nid: claim\n"


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (STUDY + "capacty: 0.1", "Did you mean 'capacity'?"),
        (STUDY.replace("claims.csv", "lost.csv"), "lost.csv: No such file"),
        (STUDY + "ignore: [agee]", "no column 'agee', which 'ignore' names"),
        (STUDY + "time: opened", "every test row is 'ok'"),
    ],
    ids=["key", "file", "column", "one class"],
)
def test_bad_input_stops_early_with_one_message(project, study, message):
    table = claims_table()
    table.loc[300:, "outcome"] = "ok"
    table.loc[300, "outcome"] = "fraud"
    table.to_csv(project.folder / "claims.csv", index=False)
    project.write("s.yaml", study)
    for ended in (
        project.treetrial("run", "s.yaml"),
        project.snakemake("--config", "studies=s.yaml"),
    ):
        assert ended.returncode == 1
        assert ended.stderr.count(message) == 1
        assert message in ended.stderr.splitlines()[-1]
        assert "Traceback" not in ended.stderr and 'File "' not in ended.stderr
    assert not list(project.results.rglob("train_*.log"))


def test_a_users_file_under_data_is_never_replaced(project):
    (project.folder / "data").mkdir()
    project.write("data/fraud.csv", "mine")
    assert "this run would replace it" in project.treetrial("run").stderr
    assert (project.folder / "data/fraud.csv").read_text() == "mine"


def test_several_tasks_with_awkward_names(project):
    table = claims_table().rename(columns={"amount": "amount [€], net: {x}"})
    table.to_csv(project.folder / "数据 {1} 'a'.csv", index=False)
    shared = (
        "data: \"数据 {1} 'a'.csv\"\nid: claim\nmodels: [xgboost, lightgbm]\ncontamination: {}\n"
    )
    project.write("渠道 a.yaml", f"{shared}task: classification\ntarget: channel\nweighting: true")
    project.write("age.yaml", f"{shared}task: regression\ntarget: age")
    project.run("渠道 a.yaml", "age.yaml", "--directory", folder := "结果 {dir} 'a' \"b\"")
    results = project.folder / folder / "results"
    conditions = pd.read_csv(results / "渠道 a/metrics.csv")["condition"].unique()
    assert list(conditions) == ["base", "weighted", "contaminated"]
    assert set(pd.read_csv(results / "age/metrics.csv")["metric"]) == {
        "rmse",
        "mae",
        "wape",
        "bias",
    }
    assert not (results / "claims.csv").exists()


def environments(project, home):
    """The conda environment files of the rules that run a script, as Snakemake resolves them."""
    specs = "(rule.expand_conda_env({}) for rule in workflow.rules if not rule.norun)"
    project.write(
        "Listing",
        f"include: {str(home / 'Snakefile')!r}\n"
        f"print(*(spec.file.get_path_or_uri(True) for spec in {specs}), sep='\\n')\nsys.exit()",
    )
    listed = project.command("-m", "snakemake", "-s", "Listing", "-n").stdout.splitlines()
    return {Path(file).resolve(strict=True) for file in listed}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_in_an_empty_folder(project, tmp_path_factory, source):
    site = tmp_path_factory.mktemp("site")
    pip = "-m", "pip", "--quiet"
    alone = "--no-deps", "--no-build-isolation"
    if source == "wheel":
        project.command(*pip, "wheel", *alone, "--wheel-dir", site, ROOT)
        [package] = site.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git clone")
    assert project.command(*pip, "install", *alone, "--target", site, package).returncode == 0
    project.env["PYTHONPATH"] = str(site)
    project.env["PYTHONDONTWRITEBYTECODE"] = "1"
    installed = {file: file.stat().st_mtime_ns for file in site.rglob("*")}
    ended = project.command(site / "bin/treetrial", "run", "article")
    assert ended.returncode == 0, ended.stderr
    assert str(site / "treetrial/bundle") in ended.stderr
    assert (project.results / "article/sales/summary.md").exists()
    bundle = site / "treetrial/bundle"
    assert environments(project, bundle) == {bundle / "workflow/envs/treetrial.yaml"}
    # So an install may be read-only.
    assert installed == {file: file.stat().st_mtime_ns for file in site.rglob("*")}
