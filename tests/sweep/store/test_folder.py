"""One run at a time, also where a lock holds on one machine alone."""

import os
import time

import pytest

from mdlsweep.errors import SweepError
from mdlsweep.sweep.store import folder as module
from mdlsweep.sweep.store.folder import Folder
from tests.pipeline.project import wait_until


@pytest.fixture
def on(tmp_path, monkeypatch):
    """The folder's lock as a machine of that name takes it, on a disk whose flock is local to each."""
    monkeypatch.setattr("fcntl.flock", lambda *_: None)

    def locked(machine):
        monkeypatch.setattr("socket.gethostname", lambda: machine)
        return Folder(tmp_path).locked()

    return locked


def test_another_machine_is_refused_until_the_run_ends(on):
    with on("login1"):
        for _ in range(2):
            with pytest.raises(SweepError, match=r"another run is using .* from login1"), on("login2"):
                pass
    with on("login2"):
        pass


def test_a_killed_runs_lease_is_free_at_once_on_its_machine_and_lapses_for_others(on, tmp_path):
    lease = tmp_path / ".mdlsweep/lease-login1"
    lease.parent.mkdir()
    lease.touch()
    with on("login1"):
        pass
    lease.touch()
    os.utime(lease, (time.time() - module.LEASE_SECONDS - 1,) * 2)
    with on("login2"):
        pass


def test_a_living_run_renews_its_lease(on, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "RENEW_SECONDS", 0.01)
    lease = tmp_path / ".mdlsweep/lease-login1"
    with on("login1"):
        os.utime(lease, (0, 0))
        wait_until(lambda: lease.stat().st_mtime > 0, seconds=30)
