"""The lock: which released code computes each version of each method. `maintain.relock` rewrites it."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

PATH = Path(__file__).with_name("lock.json")


@dataclass(frozen=True)
class Lock:
    #: For each method, its `version` and the `fingerprints` of its code. Version 0 has the values of 0.1.0.
    methods: dict[str, dict[str, Any]]
    #: The digest of each NumPy sampler's draws, on which all versions rest.
    draws: dict[str, str]
    #: The fingerprint of each module of 0.1.0, whose keys held those in place of methods.
    first_release: dict[str, str]
    #: What parsing a released file gives, by the hash of its bytes. This only saves time.
    parsed: dict[str, list[Any]]

    @classmethod
    def read(cls, path: Path) -> "Lock":
        return cls(**json.loads(path.read_bytes()))

    def encode(self) -> bytes:
        """JSON with a line for each entry, so that a change reads well in a diff."""
        parts = []
        for name, entries in asdict(self).items():
            lines = (f"  {json.dumps(key)}: {json.dumps(entries[key])}" for key in sorted(entries))
            parts.append(f'"{name}": {{\n' + ",\n".join(lines) + "\n}")
        return ("{\n" + ",\n".join(parts) + "\n}\n").encode()

    def version(self, method: str, fingerprint: str) -> int | None:
        """The version that this code of a method computes, if it is released code."""
        entry = self.methods.get(method)
        return entry["version"] if entry and fingerprint in entry["fingerprints"] else None


@cache
def released() -> Lock:
    return Lock.read(PATH)
