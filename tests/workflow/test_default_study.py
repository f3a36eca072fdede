import numpy as np
import pandas as pd
from helpers import claims_table

STUDY = (
    "task: classification\ndata: {0}.csv\ntarget: outcome\nsplit: {{column: part}}\ncapacity: 0.1\n"
)
TABLE = (
    claims_table(900)
    .drop(columns="opened")
    .assign(part=np.tile(["train"] * 3 + ["valid", "test"], 180))
)


def test_scrambled_test_labels_reach_only_the_final_refit(project):
    is_test = TABLE["part"] == "test"
    flipped = TABLE["outcome"].mask(is_test, TABLE["outcome"].map({"ok": "fraud", "fraud": "ok"}))
    for name, table in ("a", TABLE), ("b", TABLE.assign(outcome=flipped)):
        table.to_csv(project.folder / f"{name}.csv", index=False)
        project.write(f"{name}.yaml", STUDY.format(name))
        tuned = "models: [lightgbm]\ntuning: {trials: 2}\ncombine: true\nfolds: 2"
        project.write(f"tuned_{name}.yaml", STUDY.format(name) + tuned)
    project.run("a.yaml", "b.yaml", "tuned_a.yaml", "tuned_b.yaml")

    for prefix in "", "tuned_":
        first, second = (project.results / f"{prefix}{name}" for name in "ab")
        files = list(first.glob("predictions/*"))
        assert len(files) >= 8
        for file in files:
            tables = [pd.read_parquet(each / "predictions" / file.name) for each in (first, second)]
            assert tables[0].drop(columns="target").equals(tables[1].drop(columns="target"))
        for name, column in (
            ("decisions", "threshold"),
            ("comparisons", "other"),
            ("settings", "setting"),
            ("checks", "message"),
        ):
            assert pd.read_csv(first / f"{name}.csv")[column].equals(
                pd.read_csv(second / f"{name}.csv")[column]
            )
    assert "Default against tuned" in (project.results / "tuned_a/report.html").read_text()

    for name in "ab":
        said = project.treetrial("predict", f"{name}.yaml", "a.csv", "-o", f"{name}.out").stdout
        assert "refitted on every labelled row" in said
    refitted = [pd.read_csv(project.folder / f"{name}.out")["prediction"] for name in "ab"]
    assert (refitted[0] - refitted[1]).abs().mean() > 0.03

    project.write("a.yaml", STUDY.format("a").replace("0.1", "0.2"))
    assert not any(job.startswith(("train", "refit", "combine")) for job in project.run("a.yaml"))


def test_nothing_beats_the_baseline_on_noise(project):
    noise = TABLE.assign(outcome=np.random.default_rng(0).permutation(TABLE["outcome"]))
    noise.to_csv(project.folder / "noise.csv", index=False)
    project.write("noise.yaml", STUDY.format("noise"))
    project.run("noise.yaml")
    assert "Nothing beats the baseline" in (project.results / "noise/report.html").read_text()
