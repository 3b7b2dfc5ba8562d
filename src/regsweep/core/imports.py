"""Finds what Python files import, without running them."""

import ast
from collections.abc import Callable, Iterator
from pathlib import Path

from .errors import InputError


def list_imports(path: Path, package: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Yields the parts of each name that a file imports, at any depth in the file.

    `from a.b import c` gives ("a", "b", "c"), whether or not `c` is a module. Relative imports
    are resolved from `package`.
    """
    try:
        tree = ast.parse(path.read_bytes(), path.name)
    except SyntaxError as error:
        raise InputError(f"{path} is not valid Python: {error}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            base: tuple[str, ...] = ()
        elif isinstance(node, ast.ImportFrom):
            base = _resolve_base(node, package)
        else:
            continue
        for alias in node.names:
            yield (*base, *alias.name.split("."))


def _resolve_base(node: ast.ImportFrom, package: tuple[str, ...]) -> tuple[str, ...]:
    base = package[: len(package) + 1 - node.level] if node.level else ()
    if node.module:
        return (*base, *node.module.split("."))
    return base


def follow_imports(entry: str, locate: Callable[[str], Path | None]) -> dict[str, Path]:
    """Returns a file and all that importing it may load, with parent packages, by name.

    Args:
        entry: The file's name from an import root, such as `models/net.py`.
        locate: Gives the file of such a name, or None for one that should not be followed.
    """
    found: dict[str, Path] = {}
    waiting = [entry]
    while waiting:
        name = waiting.pop()
        path = None if name in found else locate(name)
        if path is None:
            continue
        found[name] = path
        package = tuple(name.split("/")[:-1])
        for parts in (package, *list_imports(path, package)):
            for n_parts in range(1, len(parts) + 1):
                stem = "/".join(parts[:n_parts])
                waiting += [f"{stem}.py", f"{stem}/__init__.py"]
    return dict(sorted(found.items()))
