"""`sweep.json` and `plugins/`: the config, keys and users' code of the folder's latest run, and its maker."""

import json
import re
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mdlsweep import __version__
from mdlsweep.errors import SweepError
from mdlsweep.files import write_atomically
from mdlsweep.plugins.contents import read_plugin, write_plugin
from mdlsweep.sweep.config.studies import Config, StudyConfig, parse_config
from mdlsweep.sweep.keys.fingerprint import ROOT, digest, plugin_source
from mdlsweep.sweep.keys.recipes import Keys
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.store.folder import FORMAT_VERSION, Folder, check_format

_COPY = re.compile(r"plugins/[0-9a-f]{16}/(_/)*[^/]+\.plugin\.py")


@dataclass(frozen=True)
class Manifest:
    root: Path  # the results folder
    config: dict[str, Any]
    keys: dict[str, Keys]
    #: The `version` and `commit` of mdlsweep.
    maker: dict[str, str]
    #: For each path under `plugins` in the config, the place of its copy in the folder.
    copies: dict[str, str]
    #: For each plugin file that any run here has used, by `place`, its fingerprints; the latest comes last.
    history: dict[str, list[str]]

    @classmethod
    def decode(cls, data: bytes, path: Path | str) -> "Manifest":
        try:
            content = json.loads(data)
            check_format(content["format_version"], path)
            studies, copies = content["config"]["studies"], content.get("plugins", {})
            if not all(map(_COPY.fullmatch, copies.values())):
                raise ValueError
            keys = {name: Keys(config=studies[name], **keys) for name, keys in content["keys"].items()}
            maker = content.get("mdlsweep", {"version": "0.1.0", "commit": ""})
            return cls(
                Path(path).parent, content["config"], keys, maker, copies, content.get("plugin_history", {})
            )
        except (ValueError, LookupError, TypeError, AttributeError):
            raise DamagedManifest(f"{path} is damaged; running the sweep again rewrites it") from None

    def study_config(self, name: str, plugin: Callable[[str], Path | str | None]) -> StudyConfig:
        """A study, with another path, or none, in place of that of each of its plugins."""
        raw = self.config["studies"][name]
        if "plugins" in raw:
            raw = raw | {"plugins": [str(path) for path in map(plugin, raw["plugins"]) if path]}
        return parse_config({"studies": {name: raw}}, resolved=True).studies[0]

    def study(self, name: str) -> Study:
        """A study with the keys and plugins that it had when it was planned, whatever the code is now."""
        copies = {path: self.root / copy for path, copy in self.copies.items()}
        return Study(self.study_config(name, lambda path: copies.get(path, path)), self.keys[name])


class DamagedManifest(SweepError):
    pass


def read_manifest(folder: Folder) -> Manifest:
    if not folder.manifest.is_file():
        raise SweepError(f"{folder.root} holds no sweep: {folder.manifest.name} is missing")
    return Manifest.decode(folder.manifest.read_bytes(), folder.manifest)


def earlier_manifest(folder: Folder) -> Manifest:
    """That of the latest run, or an empty one if that is not known. A newer format is refused."""
    with suppress(DamagedManifest):
        if folder.manifest.is_file():
            return read_manifest(folder)
    return Manifest(folder.root, {}, {}, {}, {}, {})


def plugin_paths(studies: Sequence[StudyConfig]) -> list[str]:
    return list(dict.fromkeys(path for study in studies for path in study.settings.plugins))


def place(path: str) -> str:
    """What tells one plugin file from another, without telling others where it is."""
    return digest(str(Path(path).expanduser().resolve()))


def with_today(history: Mapping[str, list[str]], paths: Sequence[str]) -> dict[str, list[str]]:
    """A history in which these files have their present contents last."""
    today = {place(path): plugin_source(read_plugin(path)).fingerprint for path in paths}
    later = {at: [*(old for old in history.get(at, ()) if old != now), now] for at, now in today.items()}
    return {**history, **later}


def commit() -> str:
    """The commit of mdlsweep that runs, with `-dirty` if it was edited. Empty if that is not known."""
    with suppress(OSError):
        if not (ROOT / ".git").exists():
            return (ROOT / "mdlsweep/COMMIT").read_text(encoding="ascii").strip()  # see hatch_build.py
        command = [
            "git",
            "--no-optional-locks",
            "describe",
            "--always",
            "--dirty",
            "--abbrev=40",
            "--exclude=*",
        ]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip()
    return ""


def _copy(path: str, folder: Folder) -> str:
    plugin = read_plugin(path)
    return str(write_plugin(plugin, folder.root / "plugins" / plugin.identity[:16]).relative_to(folder.root))


def write_manifest(config: Config, studies: Sequence[Study]) -> None:
    """The caller holds the lock."""
    folder, paths = Folder(config.results), plugin_paths(config.studies)
    earlier, copies = earlier_manifest(folder), {path: _copy(path, folder) for path in paths}
    content = {
        "format_version": FORMAT_VERSION,
        "mdlsweep": {"version": __version__, "commit": commit()},
        "config": config.resolved(),
        "keys": {s.name: {k: v for k, v in asdict(s.keys).items() if k != "config"} for s in studies},
        "plugins": copies,
        "plugin_history": with_today(earlier.history, paths),
    }
    write_atomically(folder.manifest, [json.dumps(content).encode()])
    used = {Path(path).resolve() for path in paths} | {(folder.root / c).resolve() for c in copies.values()}
    for copy in earlier.copies.values():
        home = folder.root.joinpath(*Path(copy).parts[:2])
        inside = home.resolve().is_relative_to(folder.root.resolve())
        if inside and not any(path.is_relative_to(home.resolve()) for path in used):
            shutil.rmtree(home, ignore_errors=True)
