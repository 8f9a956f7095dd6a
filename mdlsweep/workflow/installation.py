"""Where the workflow, profiles, configs and data are: inside an installed package, or beside a checkout's."""

import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = PACKAGE / "_bundle"

ROOT = _INSTALLED if _INSTALLED.is_dir() else PACKAGE.parent
SNAKEFILE = str(ROOT / "Snakefile")
CONFIGS = ROOT / "config"
PROFILES = ROOT / "profiles"


def job_command() -> list[str]:
    """The command of a job. It runs this very package, whatever is installed or in the working directory."""
    command = [sys.executable, "-P", "-m", "mdlsweep.workflow.jobs"]
    if ROOT == _INSTALLED:
        return command
    paths = filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])
    return ["env", f"PYTHONPATH={os.pathsep.join(paths)}", *command]
