"""Fingerprints of code: blind to comments, docstrings and layout, and equal on every supported Python."""

import ast
import hashlib
import json
import os
import re
from collections.abc import Iterable
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path
from typing import Any, NamedTuple

from mdlsweep.errors import SweepError
from mdlsweep.files import until_changed
from mdlsweep.plugins.contents import Plugin
from mdlsweep.plugins.syntax import PACKAGE, imported
from mdlsweep.sweep.keys.draws import SAMPLERS
from mdlsweep.sweep.keys.lock import released

ROOT = Path(__file__).resolve().parents[3]


def digest(value: Any) -> str:
    """64 bits of the SHA-256 of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class Source(NamedTuple):
    fingerprint: str
    imports: frozenset[str]  # of this package
    samplers: frozenset[str]  # the methods of NumPy's generators that it may call


def _inert(node: Any) -> bool:
    """A docstring or other bare constant, or a block that only type checkers read."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING" and not node.orelse


def _outline(node: Any, seen: list[ast.AST]) -> Any:
    """A syntax tree as nested lists, without the empty fields that each new Python adds."""
    if isinstance(node, list):
        return [_outline(item, seen) for item in node if not _inert(item)]
    if not isinstance(node, ast.AST):
        return node
    seen.append(node)
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        node.values = [part for part in node.values if getattr(part, "value", None) != ""]
    fields = ((name, _outline(value, seen)) for name, value in ast.iter_fields(node))
    return [type(node).__name__, *([name, value] for name, value in fields if value not in (None, []))]


@lru_cache(maxsize=1024)
def analyse(text: str, package: str = "") -> Source:
    nodes: list[ast.AST] = []
    fingerprint = digest(_outline(ast.parse(text), nodes))
    statements = (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
    imports = {name for statement in statements for _, name in imported(statement, package)}
    imports |= {str(node.value) for node in nodes if isinstance(node, ast.Constant)}  # loaded by name
    called = {getattr(node.func, "attr", "") for node in nodes if isinstance(node, ast.Call)}
    own = frozenset(name for name in imports if re.fullmatch(rf"{PACKAGE}(\.[\w*]+)+", name))
    return Source(fingerprint, own, frozenset(called & SAMPLERS.keys()))


def plugin_source(plugin: Plugin) -> Source:
    """Of the syntax of a plugin and its modules, and the bytes of its data. Its own name plays no part."""
    modules = {
        name: analyse(decode_source(text)) for name, text in plugin.files.items() if name.endswith(".py")
    }
    marks = dict(plugin.hashes) | {name: source.fingerprint for name, source in modules.items()}
    main = marks.pop(plugin.main)
    samplers = frozenset(name for source in modules.values() for name in source.samplers)
    return Source(digest([main, marks]) if marks else main, frozenset(), samplers)


def read_module(path: Path) -> tuple[str, str, str]:
    """A module's text, its package, and the hash under which the lock may know it."""
    text, package = path.read_text(encoding="utf-8"), ".".join(path.parent.relative_to(ROOT).parts)
    return text, package, hashlib.sha256(f"{package} {text}".encode()).hexdigest()[:24]


@until_changed
def _source(path: str) -> Source:
    text, package, known_as = read_module(Path(path))
    if parsed := released().parsed.get(known_as):  # parsing would cost each process of a run 0.5 s
        return Source(parsed[0], frozenset(parsed[1].split()), frozenset(parsed[2].split()))
    try:
        return analyse(text, package)
    except SyntaxError as error:
        raise SweepError(f"{path}, line {error.lineno} is not valid Python: {error.msg}") from None


def _file(module: str) -> str | None:
    base = f"{ROOT}/{module.replace('.', '/')}"
    return next(filter(os.path.isfile, (f"{base}/__init__.py", f"{base}.py")), None)


def module_path(module: str) -> Path | None:
    return Path(file) if (file := _file(module)) else None


def module_source(module: str) -> Source | None:
    """A module of this package, as it is on disk now."""
    return _source(file) if (file := _file(module)) else None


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
