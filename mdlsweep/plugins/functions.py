"""The functions that plugin files define."""

import ast
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mdlsweep.errors import SweepError
from mdlsweep.plugins.contents import Plugin, read_plugin
from mdlsweep.plugins.running import loaded
from mdlsweep.plugins.syntax import parse

#: The arguments of each sort of function. Those of a study are its own axes, and are passed by name.
SORTS: dict[str, tuple[str, ...] | None] = {
    "estimator": ("data",),
    "target": ("weights", "rng"),
    "code": ("network", "n", "alpha", "sigma"),
    "activation": ("z",),
    "study": None,
    "claim": ("cube",),
}


@dataclass(frozen=True)
class Function:
    """A user's function `<sort>_<label>`. It can be pickled, and called on a machine without its files."""

    name: str
    plugin: Plugin
    path: str = field(compare=False, repr=False)  # as the config has it, for messages
    parameters: tuple[str, ...] = field(compare=False, repr=False)
    optional: frozenset[str] = field(compare=False, repr=False)  # the parameters that have a default
    defaults: Mapping[str, Any] = field(compare=False, repr=False)  # those defaults that are literals
    annotations: Mapping[str, str] = field(compare=False, repr=False)  # of parameters, as written
    returns: frozenset[str] | None = field(compare=False, repr=False)  # the keys, if they are spelt out
    doc: str = field(compare=False, repr=False)
    callable_as_sort: bool = field(compare=False, repr=False)

    @property
    def sort(self) -> str:
        return self.name.partition("_")[0]

    @property
    def label(self) -> str:
        return self.name.partition("_")[2]

    def check(self) -> None:
        """Refuse a function that cannot take the arguments of its sort."""
        if not self.callable_as_sort:
            arguments = SORTS[self.sort]
            wanted = f"({', '.join(arguments)})" if arguments else "its arguments by name, with no * or /"
            raise SweepError(f"plugins: {self.name} in {self.path} must take {wanted}")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Run it. If it returns a function, that too runs among the plugin's files."""
        copy = loaded(self.plugin)
        return copy.call(getattr(copy.module, self.name), *args, **kwargs)


def _accepts(node: ast.FunctionDef, names: tuple[str, ...] | None) -> bool:
    """Whether a call with these arguments can succeed. A decorator may change the answer."""
    arguments = node.args
    if names is None:
        return not (arguments.posonlyargs or arguments.vararg or arguments.kwarg)
    most = len(arguments.posonlyargs) + len(arguments.args)
    fits = most - len(arguments.defaults) <= len(names) and (len(names) <= most or bool(arguments.vararg))
    return bool(node.decorator_list) or (fits and None not in arguments.kw_defaults)


def _returned_keys(node: ast.FunctionDef) -> frozenset[str] | None:
    """If every `return` in a function is of a dictionary with constant keys, all those keys."""
    results = [each.value for each in ast.walk(node) if isinstance(each, ast.Return)]
    keys = [key for each in results for key in (each.keys if isinstance(each, ast.Dict) else [None])]
    if node.decorator_list or not keys or not all(isinstance(key, ast.Constant) for key in keys):
        return None
    return frozenset(str(key.value) for key in keys if isinstance(key, ast.Constant))


def _function(node: ast.FunctionDef, plugin: Plugin, path: str) -> Function:
    positional = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]
    named = [argument.arg for argument in node.args.kwonlyargs]
    written = dict(zip(reversed(positional), reversed(node.args.defaults), strict=False))
    written |= {name: value for name, value in zip(named, node.args.kw_defaults, strict=True) if value}
    defaults = {}
    for name, value in written.items():
        with suppress(ValueError, TypeError):
            defaults[name] = ast.literal_eval(value)
    fits = _accepts(node, SORTS[node.name.partition("_")[0]])
    typed = (*node.args.args, *node.args.kwonlyargs)
    annotations = {
        argument.arg: ast.unparse(argument.annotation) for argument in typed if argument.annotation
    }
    doc = ast.get_docstring(node) or ""
    return Function(
        node.name,
        plugin,
        path,
        (*positional, *named),
        frozenset(written),
        defaults,
        annotations,
        _returned_keys(node),
        doc,
        fits,
    )


def find(paths: Iterable[str | os.PathLike[str]]) -> dict[str, Function]:
    """The functions `<sort>_<label>` at the top level of these files, by name. No file is run.

    A function such as `code_length(theta)` may be a mere helper, so the arguments of any but an estimator
    or a target are checked only when a study uses it.
    """
    found: dict[str, Function] = {}
    for path in map(str, paths):
        plugin = read_plugin(path)
        functions = [
            _function(node, plugin, path)
            for node in parse(plugin.files[plugin.main]).body
            if isinstance(node, ast.FunctionDef) and node.name.partition("_")[0] in SORTS
            if node.name.partition("_")[2]
        ]
        if not functions:
            sorts = ", ".join(f"{sort}_<name>" for sort in SORTS)
            raise SweepError(f"plugins: {path} defines no function {sorts}")
        for function in functions:
            if function.sort in ("estimator", "target"):
                function.check()
            first = found.get(function.name)
            if first is None or not first.callable_as_sort:
                found[function.name] = function
            elif function.callable_as_sort:
                raise SweepError(f"plugins: {function.name} is defined twice, in {first.path} and {path}")
    return found
