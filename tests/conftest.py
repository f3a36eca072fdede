import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


class Project:
    """A folder in which a user runs treetrial."""

    def __init__(self, folder):
        self.folder, self.results, self.env = folder, folder / "results", {}

    def command(self, *arguments):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | self.env,
            capture_output=True,
            text=True,
            timeout=600,
        )

    def treetrial(self, *arguments):
        return self.command("-c", "from treetrial.cli import main; main()", *arguments)

    def snakemake(self, *arguments):
        return self.command("-m", "snakemake", "-s", ROOT / "Snakefile", "-c2", *arguments)

    def run(self, *arguments):
        """Run, and return the names of the jobs that ran."""
        before = self._logs()
        self.last = self.treetrial("run", "--cores", 2, *arguments)
        assert self.last.returncode == 0, self.last.stderr
        return {log.stem for log, time in self._logs().items() if before.get(log) != time}

    def _logs(self):
        return {log: log.stat().st_mtime_ns for log in self.results.rglob("*.log")}

    def write(self, name, text):
        Path(self.folder, name).write_text(text, encoding="utf-8")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def default_build(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("default"))
    project.last = project.snakemake()
    assert project.last.returncode == 0, project.last.stderr
    return project
