import pytest
from helpers import Project
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def default_build(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("default"))
    project.last = project.snakemake()
    assert project.last.returncode == 0, project.last.stderr
    return project
