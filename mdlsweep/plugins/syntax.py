"""What a user's Python file shows without being run: its imports, its paths, and what it uses of mdlsweep."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

PACKAGE = "mdlsweep"


class Mentions(NamedTuple):
    imports: frozenset[str]  # dotted names of modules, or of things in them
    strings: frozenset[str]
    #: The dotted names of mdlsweep that its cells may use. The bare name stands for any of them.
    uses: frozenset[str]


@lru_cache(maxsize=1024)
def parse(source: bytes) -> ast.Module:
    tree = ast.parse(source)
    compile(tree, "plugin", "exec")  # finds what parsing alone lets through, such as a stray `return`
    return tree


def imported(node: ast.Import | ast.ImportFrom, package: str) -> Iterator[tuple[ast.alias, str]]:
    """The absolute dotted name of each thing that a statement imports, in a module of `package`."""
    base = []
    if isinstance(node, ast.ImportFrom):
        parents = package.rsplit(".", node.level - 1)[:1] if node.level else []
        base = [part for part in (*parents, node.module) if part]
    return ((alias, ".".join([*base, alias.name])) for alias in node.names)


def _live(node: ast.AST, claims: bool) -> Iterator[ast.AST]:
    """The nodes below one, without docstrings, annotations and what runs only in a script."""
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.If() if ast.unparse(node.test) in ("__name__ == '__main__'", "TYPE_CHECKING"):
            children = list(node.orelse)
        case ast.Expr(value=ast.Constant()) | ast.arg():
            return
        case ast.FunctionDef(name=name) if name.startswith("claim_") and not claims:
            return
    for child in children:
        yield child
        yield from _live(child, claims)


def _uses(tree: ast.Module, is_helper: bool) -> Iterator[str]:
    nodes = list(_live(tree, claims=is_helper))
    bound: dict[str, set[str]] = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias, name in imported(node, ""):
                if name.partition(".")[0] != PACKAGE:
                    continue
                if isinstance(node, ast.Import) and not alias.asname:
                    bound.setdefault(PACKAGE, set()).add(PACKAGE)
                else:
                    bound.setdefault(alias.asname or alias.name, set()).add(name)
                if alias.name == "*" or (is_helper and name != PACKAGE):  # others may take it from a helper
                    yield name.removesuffix(".*")
    inner = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute) and node not in inner:
            attributes: list[str] = []
            while isinstance(node, ast.Attribute):
                attributes, node = [node.attr, *attributes], node.value
            if isinstance(node, ast.Name):
                yield from (".".join([name, *attributes]) for name in bound.get(node.id, ()))


@lru_cache(maxsize=1024)
def mentions(source: bytes, package: str, is_helper: bool) -> Mentions:
    imports: set[str] = set()
    strings = set()
    for node in _live(tree := parse(source), claims=True):
        match node:
            case ast.Import() | ast.ImportFrom():
                imports.update(name for _, name in imported(node, package))
            case ast.Call(args=[ast.Constant(value=str(name)), *_]):
                if ast.unparse(node.func).endswith(("import_module", "__import__")):
                    imports.add(name)
            case ast.Constant(value=str(text)):
                strings.add(text)
    by_name = {name for name in imports & strings if name.partition(".")[0] == PACKAGE}
    return Mentions(frozenset(imports), frozenset(strings), frozenset({*_uses(tree, is_helper), *by_name}))


def declared(source: bytes) -> list[str]:
    """The paths in the top-level `FILES`. A `ValueError` says that they are not written out."""
    paths: list[str] = []
    for node in parse(source).body:
        match node:
            case (
                ast.Assign(targets=[ast.Name(id="FILES")], value=value)
                | ast.AnnAssign(target=ast.Name(id="FILES"), value=ast.expr() as value)
                | ast.AugAssign(target=ast.Name(id="FILES"), value=value)
            ):
                for item in value.elts if isinstance(value, ast.List | ast.Tuple | ast.Set) else [value]:
                    if not (isinstance(item, ast.Constant) and isinstance(item.value, str)):
                        raise ValueError(f"{ast.unparse(item)} is not a path in quotes")
                    paths.append(item.value)
    return paths
