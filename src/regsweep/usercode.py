"""Finds and imports a user's own classes, named as in `net.py:Net`."""

import importlib
import inspect
import sys
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from .config import Config
from .errors import InputError


def split_source(source: str) -> tuple[Path, str]:
    """Returns the file and the name of the class in it."""
    file, _, name = source.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise InputError(f"{source}: name a file and a class in it, as in net.py:Net")
    return Path(file), name


def own_sources(config: Config) -> dict[str, str]:
    """Returns the user's classes that a config names, by key."""
    sources = {"model.source": config.model.source, "data.source": config.data.source}
    return {key: source for key, source in sources.items() if source}


def own_files(config: Config) -> dict[str, Path]:
    """Returns all of the user's code that a config depends on."""
    return {name: path for source in own_sources(config).values() for name, path in find_files(source).items()}


def find_files(source: str) -> dict[str, Path]:
    """Returns the file, and those in and below its folder that it imports, by their path from that folder."""
    file = split_source(source)[0].resolve()
    if not file.is_file():
        raise InputError(f"{source}: there is no file {file}")
    finder = ModuleFinder([str(file.parent)])
    try:
        finder.run_script(str(file))
    except SyntaxError as error:
        raise InputError(f"{source}: {error}") from None
    paths = [Path(name) for module in finder.modules.values() if (name := getattr(module, "__file__", None))]
    return {path.relative_to(file.parent).as_posix(): path for path in paths}


def import_class(source: str) -> Any:
    """Imports the class. Its file's folder must be on `sys.path`, as the executors see to."""
    file, name = split_source(source)
    try:
        module = importlib.import_module(file.stem)
    except Exception as error:
        raise InputError(f"{file.name} cannot be imported: {type(error).__name__}: {error}") from error
    if file.stem in sys.stdlib_module_names and not hasattr(module, name):
        raise InputError(f"{file.name} has the name of one of Python's own modules; rename it")
    if not hasattr(module, name):
        classes = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
        raise InputError(f"{file.name} defines no {name}; it has {', '.join(classes) or 'no classes'}")
    return getattr(module, name)


def construct(key: str, source: str, args: dict[str, Any], offered: dict[str, Any]) -> Any:
    """Calls the user's class with their arguments, and with those of the offered values that it has a name for."""
    factory = import_class(source)
    signature = inspect.signature(factory)
    arguments = {name: value for name, value in offered.items() if name in signature.parameters} | args
    try:
        signature.bind(**arguments)
    except TypeError as error:
        given = f" (regsweep itself gives {', '.join(offered)})" if offered else ""
        advice = f"set its arguments, {', '.join(signature.parameters)}, as {key}.args.NAME=VALUE{given}"
        raise InputError(f"{key}={source}: {error}; {advice}") from None
    return factory(**arguments)
