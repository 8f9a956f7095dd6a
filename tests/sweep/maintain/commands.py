"""The command line, in this process and without Dask."""

from unittest import mock

from typer.testing import CliRunner

from mdlsweep.cli import app
from mdlsweep.errors import SweepError


def command(*words, fails=False):
    """What it prints, with the message of its error if it is expected to fail."""
    with mock.patch("mdlsweep.workflow.driver.all_cores", return_value=0):
        result = CliRunner().invoke(app, list(map(str, words)))
    if result.exception and not (fails and isinstance(result.exception, SweepError)):
        raise result.exception
    assert bool(result.exception) == fails, result.stdout
    return result.stdout + str(result.exception or "")
