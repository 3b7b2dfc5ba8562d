"""Finds and imports a user's own classes, named as in `net.py:Net`."""

import importlib
import inspect
import sys
from pathlib import Path
from typing import Any

from .errors import InputError
from .imports import follow_imports


def split_source(source: str) -> tuple[Path, str]:
    """Returns the file and the name of the class in it."""
    file, _, name = source.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise InputError(f"{source}: name a file and a class in it, as in net.py:Net")
    return Path(file), name


def import_roots(source: str) -> list[Path]:
    """Returns where the user's file may import from: its folder, and the working directory."""
    return list(dict.fromkeys([split_source(source)[0].resolve().parent, Path.cwd()]))


def find_files(source: str) -> dict[str, Path]:
    """Returns the file and the user's other files that it imports, by path from an import root."""
    file = split_source(source)[0].resolve()
    if not file.is_file():
        raise InputError(f"{source}: there is no file {file}")
    roots = import_roots(source)

    def locate(name: str) -> Path | None:
        for root in roots:
            if (root / name).is_file():
                return root / name
        return None

    return follow_imports(file.name, locate)


def import_class(source: str) -> Any:
    """Imports the class. Its file's folder must be on `sys.path`, as the executors see to."""
    file, name = split_source(source)
    try:
        module = importlib.import_module(file.stem)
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
    arguments = accepted | args
    try:
        signature.bind(**arguments)
    except TypeError as error:
        given = f" (regsweep itself gives {', '.join(offered)})" if offered else ""
        raise InputError(
            f"{key}={source}: {error}; set its arguments, {', '.join(signature.parameters)}, "
            f"as {key}.args.NAME=VALUE{given}"
        ) from None
    return factory(**arguments)
