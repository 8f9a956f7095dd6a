from contextlib import closing

import pytest

from tests.pipeline.project import Project


@pytest.fixture
def project(tmp_path):
    with closing(Project(tmp_path / "checkout")) as scratch:
        yield scratch
