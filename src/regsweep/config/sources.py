"""The user's own code that a config names."""

from collections.abc import Iterator
from pathlib import Path

from ..core.imports import follow_imports
from ..core.usercode import find_files, import_roots
from .keys import name_place, walk
from .schema import Config


def user_sources(config: Config) -> dict[str, str]:
    """Returns the user's classes that a config names, by key."""
    sources = {"model.source": config.model.source, "data.source": config.data.source}
    return {key: source for key, source in sources.items() if source}


def user_files(config: Config) -> dict[str, Path]:
    """Returns all of the user's code that a config depends on."""
    files: dict[str, Path] = {}
    sources = list(user_sources(config).values())
    for source in sources:
        files |= find_files(source)
    roots = [root for source in sources for root in import_roots(source)]
    for target in _targets(config) if sources else ():
        files |= _find_target_files(target, roots)
    return files


def _targets(config: Config) -> Iterator[str]:
    """Yields each `_target_` in the arguments, and each that a space or an arm may put there."""
    for place, value in walk(config.model_dump()):
        if isinstance(value, str) and "_target_" in name_place(place):
            yield value


def _find_target_files(target: str, roots: list[Path]) -> dict[str, Path]:
    """Finds nothing for a library's class. A target may end in a method: `net.Net.load`."""

    def locate(name: str) -> Path | None:
        return next((root / name for root in roots if (root / name).is_file()), None)

    names = target.split(".")
    files: dict[str, Path] = {}
    for n_names in range(1, len(names)):
        module = "/".join(names[:n_names])
        for name in (f"{module}/__init__.py", f"{module}.py"):
            if locate(name):
                files |= follow_imports(name, locate)
    return files
