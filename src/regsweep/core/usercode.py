"""Finds and imports a user's own classes, named as in `net.py:Net`."""

import hashlib
import importlib
import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .environment import conceal, expand
from .errors import InputError
from .imports import follow_imports

# In a stored copy of the user's files, this lists the folders that they import from. Its own
# folder stands for what was the working directory.
IMPORT_ROOTS = "IMPORT_ROOTS"


def split_source(source: str) -> tuple[Path, str]:
    """Returns the file and the name of the class in it."""
    file, _, name = source.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise InputError(f"{source}: name a file and a class in it, as in net.py:Net")
    return Path(file), name


def import_roots(source: str) -> list[Path]:
    """Returns where a file may import from: above its package, its folder, and its project."""
    file = _locate(source)
    return list(dict.fromkeys([_find_package_root(file), file.parent, _find_project(file)]))


def name_source(source: str) -> str:
    """Returns a source as it is named from above its package: `pkg/net.py:Net`, or `net.py:Net`."""
    _, name = split_source(source)
    file = _locate(source)
    return f"{file.relative_to(_find_package_root(file)).as_posix()}:{name}"


def name_copy(path: Path, sources: Sequence[str]) -> str | None:
    """Returns where a stored copy has a path, or None if it lies outside the user's project."""
    for source in sources:
        file = _locate(source)
        for base in (_find_project(file), _find_package_root(file)):
            if path.is_relative_to(base):
                return path.relative_to(base).as_posix()
    return None


def name_copy_of_argument(path: Path) -> str:
    """Returns where a stored copy has a file or folder that an argument names, wherever it lies."""
    if path.is_relative_to(Path.cwd()):
        return path.relative_to(Path.cwd()).as_posix()
    return f"elsewhere/{hashlib.sha256(bytes(path.parent)).hexdigest()[:8]}/{path.name}"


def _locate(source: str) -> Path:
    file, _ = split_source(source)
    if file.resolve().suffix == ".py":
        return file.resolve()
    return file.parent.resolve() / file.name  # a link into DVC's cache, where files have no names


def _find_project(file: Path) -> Path:
    for folder in file.parents:
        if (folder / IMPORT_ROOTS).is_file():
            return folder
    return Path.cwd()


def _find_package_root(file: Path) -> Path:
    project = _find_project(file)
    root = file.parent
    while root != project and (root / "__init__.py").is_file() and root.name.isidentifier():
        root = root.parent
    return root


def _name_module(file: Path) -> str:
    """Returns the longest dotted name by which `sys.path` knows a file, on whichever machine."""
    parts = file.with_suffix("").parts
    for start in range(len(parts) - 1):
        packages = parts[start:-1]
        if all(package.isidentifier() for package in packages) and _is_on_path(packages, file.name):
            return ".".join(parts[start:]).removesuffix(".__init__")
    return file.stem


def _is_on_path(packages: tuple[str, ...], filename: str) -> bool:
    needed = [Path(*packages[:depth], "__init__.py") for depth in range(1, len(packages) + 1)]
    needed.append(Path(*packages, filename))
    return any(all((root / path).is_file() for path in needed) for root in map(Path, sys.path))


def find_files(source: str) -> dict[str, Path]:
    """Returns the file and the user's other files that it imports, by path from an import root."""
    file = _locate(source)
    if not file.is_file():
        raise InputError(f"{source}: there is no file {file}")
    roots = import_roots(source)

    def locate(name: str) -> Path | None:
        for root in roots:
            if (root / name).is_file():
                return root / name
        return None

    return follow_imports(file.relative_to(roots[0]).as_posix(), locate)


def import_class(source: str) -> Any:
    """Imports the class. Its `import_roots` must be on `sys.path`, as the executors see to."""
    file, name = split_source(source)
    try:
        module = importlib.import_module(_name_module(file))
    except SystemExit:
        raise InputError(
            f'{file.name} exits when imported; put its script under `if __name__ == "__main__":`'
        ) from None
    except Exception as error:
        raise InputError(
            f"{file.name} cannot be imported: {type(error).__name__}: {error}"
        ) from error
    if file.stem in sys.stdlib_module_names and not hasattr(module, name):
        raise InputError(f"{file.name} has the name of one of Python's own modules; rename it")
    if not hasattr(module, name):
        classes = [
            key
            for key, value in vars(module).items()
            if getattr(value, "__module__", None) == module.__name__
        ]
        raise InputError(
            f"{file.name} defines no {name}; it has {', '.join(classes) or 'no classes'}"
        )
    return getattr(module, name)


def construct(key: str, source: str, args: dict[str, Any], offered: dict[str, Any]) -> Any:
    """Calls the user's class with their arguments, and with the offered values that it names."""
    factory = import_class(source)
    signature = inspect.signature(factory)
    accepted = {name: value for name, value in offered.items() if name in signature.parameters}
    arguments = accepted | expand(args)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        given = f" (regsweep itself gives {', '.join(offered)})" if offered else ""
        raise InputError(
            f"{key}={source}: {error}; set its arguments, {', '.join(signature.parameters)}, "
            f"as {key}.args.NAME=VALUE{given}"
        ) from None
    try:
        return factory(**arguments)
    except Exception as error:
        error.args = conceal(error.args)  # whoever loads an exported model may print it
        raise
