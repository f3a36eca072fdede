"""Compilation, loading and peak memory, each in a new process: python benchmarks/startup.py"""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

FIRST_FITS = """
import time, numpy as np
from treetrial import learners
X = np.random.default_rng(0).normal(size=(200, 4))
started = time.perf_counter()
for name in {names}:
    getattr(learners, name + "Classifier")(n_estimators=2).fit(X, X[:, 0] > 0).predict(X)
print(f"{{time.perf_counter() - started:.2f}} s")
"""
PEAK = """
import psutil, resource, numpy as np
{imports}
X = np.random.default_rng(0).standard_normal((1_000_000, 30))
y = X[:, 0] + X[:, 1] * X[:, 2] > 0
{model}.fit(X[:1000], y[:1000])
before = psutil.Process().memory_info().rss >> 20
{model}.fit(X, y)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
print(f"{{peak}} MB, of which the fit added {{peak - before}} MB")
"""
EVERY_SEARCH = ["HistGBDT", "NewtonGBDT", "OrderedGBDT", "RandomForest", "GBDT"]


def run(label: str, code: str, cache: str) -> None:
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    ended = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, check=True
    )
    print(f"{label}: {ended.stdout.decode().strip()}")


if __name__ == "__main__":
    with TemporaryDirectory() as cache:
        run("compile every learner", FIRST_FITS.format(names=EVERY_SEARCH), cache)
        run("load every learner", FIRST_FITS.format(names=EVERY_SEARCH), cache)
        run("load HistGBDT", FIRST_FITS.format(names=EVERY_SEARCH[:1]), cache)
        ours = "learners.HistGBDTClassifier(n_estimators=10, n_jobs=2)"
        theirs = "lightgbm.LGBMClassifier(n_estimators=10, n_jobs=2, verbose=-1)"
        for imports, model in ("from treetrial import learners", ours), ("import lightgbm", theirs):
            run(f"peak memory, {model}", PEAK.format(imports=imports, model=model), cache)
