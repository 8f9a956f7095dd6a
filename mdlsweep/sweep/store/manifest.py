"""`sweep.json`: the resolved config and keys of the folder's latest run."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.studies import Config, parse_config
from mdlsweep.sweep.keys.recipes import Keys
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.store.folder import FORMAT_VERSION, Folder, check_format, write_atomically


@dataclass(frozen=True)
class Manifest:
    config: dict[str, Any]
    keys: dict[str, Keys]

    @classmethod
    def decode(cls, data: bytes, path: object) -> "Manifest":
        try:
            content = json.loads(data)
            check_format(content["format_version"], path)
            return cls(content["config"], {name: Keys(**keys) for name, keys in content["keys"].items()})
        except (ValueError, LookupError, TypeError):
            raise DamagedManifest(f"{path} is damaged; running the sweep again rewrites it") from None

    def study(self, name: str) -> Study:
        """A study with the keys that it had when it was planned, whatever the code is now."""
        (config,) = parse_config({"studies": {name: self.config["studies"][name]}}, resolved=True).studies
        return Study(config, self.keys[name])


class DamagedManifest(SweepError):
    pass


def read_manifest(folder: Folder) -> Manifest:
    if not folder.manifest.is_file():
        raise SweepError(f"{folder.root} holds no sweep: {folder.manifest.name} is missing")
    return Manifest.decode(folder.manifest.read_bytes(), folder.manifest)


def earlier_studies(folder: Folder) -> list[str]:
    """The studies of the latest run, if that is known. A folder of a newer format is refused."""
    try:
        return list(read_manifest(folder).keys) if folder.manifest.is_file() else []
    except DamagedManifest:
        return []


def write_manifest(config: Config, studies: Sequence[Study]) -> None:
    content = {
        "format_version": FORMAT_VERSION,
        "config": config.resolved(),
        "keys": {study.name: asdict(study.keys) for study in studies},
    }
    write_atomically(Folder(config.results).manifest, [json.dumps(content).encode()])
