"""Fingerprints of code: blind to comments, docstrings and layout, and equal on every supported Python."""

import ast
import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from importlib.util import cache_from_source, decode_source
from pathlib import Path
from typing import Any, NamedTuple

from mdlsweep.errors import SweepError
from mdlsweep.plugins.contents import Plugin
from mdlsweep.sweep.store.folder import write_atomically

PACKAGE = "mdlsweep"
ROOT = Path(__file__).resolve().parents[3]
_METHOD = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()


def digest(value: Any) -> str:
    """64 bits of the SHA-256 of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class Source(NamedTuple):
    fingerprint: str
    imports: frozenset[str]


def _inert(node: Any) -> bool:
    """A docstring or other bare constant, or a block that only type checkers read."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING" and not node.orelse


def _outline(node: Any, imports: set[str], package: str) -> Any:
    """A syntax tree as nested lists, without the empty fields that each new Python adds."""
    if isinstance(node, list):
        return [_outline(item, imports, package) for item in node if not _inert(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.JoinedStr):
        node.values = [part for part in node.values if getattr(part, "value", None) != ""]
    elif isinstance(node, ast.Import):
        imports.update(alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parents = package.rsplit(".", node.level - 1)[:1] if node.level else []
        base = ".".join([*parents, *filter(None, [node.module])])
        imports.update(f"{base}.{alias.name}" for alias in node.names)
    fields = ((name, _outline(value, imports, package)) for name, value in ast.iter_fields(node))
    return [type(node).__name__, *([name, value] for name, value in fields if value not in (None, []))]


@lru_cache(maxsize=1024)
def analyse(text: str, package: str = "") -> Source:
    imports: set[str] = set()
    tree = ast.parse(text)
    fingerprint = digest(_outline(tree, imports, package))
    if PACKAGE in imports:  # its submodules are then reached as attributes
        imports |= {f"{PACKAGE}.{node.attr}" for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    return Source(fingerprint, frozenset(name for name in imports if name.startswith(f"{PACKAGE}.")))


@lru_cache(maxsize=1024)
def _recall(path: Path, text: str) -> Source:
    """`analyse`, kept beside the module's bytecode: each process of a run would spend 0.5 s on it."""
    package = ".".join(path.parent.relative_to(ROOT).parts)
    kept, key = Path(cache_from_source(path)).with_suffix(".json"), digest([_METHOD, package, text])
    with suppress(OSError, ValueError, LookupError, TypeError):
        fingerprint, imports = json.loads(kept.read_bytes())[key]
        return Source(fingerprint, frozenset(imports))
    source = analyse(text, package)
    with suppress(SweepError):
        write_atomically(kept, [json.dumps({key: [source.fingerprint, sorted(source.imports)]}).encode()])
    return source


def plugin_fingerprint(plugin: Plugin) -> str:
    """Of the syntax of a plugin and its modules, and the bytes of its data. Its own name plays no part."""
    marks = {
        name: analyse(decode_source(content)).fingerprint if name.endswith(".py") else plugin.hashes[name]
        for name, content in plugin.files.items()
    }
    main = marks.pop(plugin.main)
    return digest([main, marks]) if marks else main


def module_path(module: str) -> Path | None:
    base = ROOT.joinpath(*module.split("."))
    return next((path for path in (base / "__init__.py", base.with_suffix(".py")) if path.is_file()), None)


def module_source(module: str) -> Source | None:
    """A module of this package, as it is on disk now."""
    path = module_path(module)
    if path is None:
        return None
    try:
        return _recall(path, path.read_text(encoding="utf-8"))
    except SyntaxError as error:
        raise SweepError(f"{path}, line {error.lineno} is not valid Python: {error.msg}") from None


def closure(names: Iterable[str]) -> dict[str, str]:
    """The fingerprint of each named module, and of all that they import from this package."""
    found: dict[str, str] = {}
    waiting, seen = set(names), {PACKAGE}
    while waiting := waiting - seen:
        seen.add(name := waiting.pop())
        if source := module_source(name):
            found[name] = source.fingerprint
            waiting |= source.imports
        elif "." in name:  # a function or constant: its module is what counts
            waiting.add(name.rpartition(".")[0])
    return dict(sorted(found.items()))
