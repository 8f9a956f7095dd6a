"""A config file: reading it, refusing what YAML would misread in silence, and its default folder."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from mdlsweep.errors import SweepError
from mdlsweep.files import write_atomically
from mdlsweep.sweep.config.studies import Config
from mdlsweep.sweep.store.folder import Folder

MAX_BYTES = 250_000
MAX_NODES = 250_000
# YAML 1.1 reads 010 as 8 and 1:30 as 90; 10,000 in a list is 10 and 000.
MISREAD = re.compile(r"[-+]?(0[\d_]+|\d[\d_]*(:\d\d?)+(\.\d*)?)")


def _inspect(node: yaml.Node, sizes: dict[int, int]) -> int:
    """The number of nodes once aliases are expanded, found without expanding them."""
    if id(node) in sizes:
        return sizes[id(node)]
    line = node.start_mark.line + 1
    children = node.value
    if isinstance(node, yaml.ScalarNode):
        children = []
        if not node.style and MISREAD.fullmatch(node.value):
            raise ValueError(
                f"line {line}: {node.value} is ambiguous: write numbers without leading zeros, "
                "colons or thousands commas, and put text in quotes"
            )
    elif isinstance(node, yaml.MappingNode):
        children = [child for pair in node.value for child in pair]
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise ValueError(f"line {key.start_mark.line + 1}: a key must be a word")
            if key.value in seen:
                raise ValueError(f"line {key.start_mark.line + 1}: {key.value!r} is given twice; keep one")
            seen.add(key.value)
    sizes[id(node)] = 1 + sum(_inspect(child, sizes) for child in children)
    if sizes[id(node)] > MAX_NODES:
        raise ValueError(f"line {line}: it holds more than {MAX_NODES:,} values, aliases included")
    return sizes[id(node)]


def read_yaml(path: Path) -> dict[Any, Any]:
    """The mapping in a YAML or JSON file."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"a config may have at most {MAX_BYTES:,} bytes; use ranges")
        loader = yaml.SafeLoader(text := path.read_text(encoding="utf-8-sig"))
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise ValueError("a config is a mapping with the key `studies`; `mdlsweep init` writes one")
        _inspect(root, {})
        return dict(loader.construct_document(root))
    except OSError as error:
        problem = str(error.strerror)
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text; save it as UTF-8"
    except RecursionError:
        problem = "it is nested too deeply"
    except yaml.MarkedYAMLError as error:
        problem = f"line {error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}"
        if odd := re.search(r"(?m)^ *[\t\xa0]|[:,-]\xa0", text):
            line = text.count("\n", 0, odd.start()) + 1
            problem += f". Line {line} has a tab or a no-break space, where YAML needs plain spaces"
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # also tags like !!bool x
        problem = str(error).splitlines()[0]
    raise SweepError(f"{path}: {problem}")


def from_file(raw: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """A file's config. Its results go by default to a folder named after it, unless that is another's."""
    if not (results := raw.get("results")):
        folder = Folder(Path(results := f"results/{path.stem}"))
        with suppress(OSError):  # nothing was run there, or its file is gone
            owner = folder.root / os.fsdecode(folder.owner.read_bytes())
            if not owner.samefile(path):
                raise SweepError(
                    f"{results} holds the sweep of {os.path.relpath(owner.resolve())}, whose name is the "
                    f"same. Give {path} a folder of its own with `results:`"
                )
    return {**raw, "results": results, "config_file": str(path)}


def record_owner(config: Config) -> None:
    """Note which file a run was of, for `from_file`."""
    if config.file:
        path = os.path.relpath(config.file.resolve(), config.results.resolve())
        write_atomically(Folder(config.results).owner, [os.fsencode(path)])


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A config file as a mapping, with `results` filled in."""
    return from_file(read_yaml(Path(path)), Path(path))
