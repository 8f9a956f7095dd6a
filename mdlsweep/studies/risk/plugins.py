"""Finding users' own estimators and targets by reading their files, without running them."""

import ast
import functools
import tokenize
from collections.abc import Iterable
from pathlib import Path

from mdlsweep.errors import SweepError
from mdlsweep.estimators.catalogue import ESTIMATORS
from mdlsweep.models.relu import TARGETS

BUILT_IN = {"estimator": ESTIMATORS, "target": TARGETS}
_ARGUMENTS = {"estimator": ("data",), "target": ("weights", "rng")}
MAX_BYTES = 1_000_000


@functools.lru_cache(maxsize=64)
def _parse(text: str) -> ast.Module:
    tree = ast.parse(text)
    compile(tree, "plugin", "exec")  # finds what parsing alone lets through, such as a stray `return`
    return tree


def _read(path: str) -> tuple[str, ast.Module]:
    file = Path(path).expanduser()
    try:
        if not file.is_file():
            raise SweepError(f"plugins: there is no file {file.absolute()}")
        if file.stat().st_size > MAX_BYTES:
            raise SweepError(f"plugins: {path} is larger than {MAX_BYTES:,} bytes")
        with tokenize.open(file) as stream:
            text = stream.read()
        tree = _parse(text)
    except SyntaxError as error:
        line = f", line {error.lineno}" if error.lineno else ""
        raise SweepError(f"plugins: {path}{line} is not valid Python: {error.msg}") from None
    except (OSError, ValueError) as error:
        raise SweepError(f"plugins: cannot read {path}: {error}") from None
    return text, tree


def _accepts(function: ast.FunctionDef, count: int) -> bool:
    """Whether a call with `count` positional arguments can succeed. A decorator may change the answer."""
    arguments = function.args
    most = len(arguments.posonlyargs) + len(arguments.args)
    fits = most - len(arguments.defaults) <= count and (count <= most or arguments.vararg is not None)
    return bool(function.decorator_list) or (fits and None not in arguments.kw_defaults)


def find(paths: Iterable[str]) -> dict[str, str]:
    """The text of the file that defines each function `estimator_<name>` or `target_<name>`."""
    texts: dict[str, str] = {}
    homes: dict[str, str] = {}
    for path in paths:
        text, tree = _read(path)
        before = len(texts)
        for node in tree.body:
            if not isinstance(node, ast.FunctionDef):
                continue
            axis, _, label = node.name.partition("_")
            if axis not in BUILT_IN or not label:
                continue
            if label in BUILT_IN[axis]:
                raise SweepError(f"plugins: {path} defines {node.name}, but {label!r} is built in; rename it")
            if node.name in homes:
                raise SweepError(f"plugins: {node.name} is defined twice, in {homes[node.name]} and {path}")
            if not _accepts(node, len(_ARGUMENTS[axis])):
                raise SweepError(f"plugins: {node.name} in {path} must take ({', '.join(_ARGUMENTS[axis])})")
            texts[node.name], homes[node.name] = text, path
        if len(texts) == before:
            raise SweepError(f"plugins: {path} defines no function estimator_<name> or target_<name>")
    return texts
