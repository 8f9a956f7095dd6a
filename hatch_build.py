"""Record in a wheel the commit that it was built from, which results folders then name."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CommitHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" or not Path(self.root, ".git").exists():
            return
        self._scratch = tempfile.TemporaryDirectory()
        with (path := Path(self._scratch.name, "COMMIT")).open("w") as file:
            command = "git describe --always --dirty --abbrev=40 '--exclude=*'"
            subprocess.run(command, shell=True, cwd=self.root, stdout=file)
        build_data["force_include"][str(path)] = "mdlsweep/COMMIT"
