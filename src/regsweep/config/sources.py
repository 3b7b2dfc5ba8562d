"""The user's own code that a config names."""

from pathlib import Path

from ..core.usercode import find_files
from .schema import Config


def user_sources(config: Config) -> dict[str, str]:
    """Returns the user's classes that a config names, by key."""
    sources = {"model.source": config.model.source, "data.source": config.data.source}
    return {key: source for key, source in sources.items() if source}


def user_files(config: Config) -> dict[str, Path]:
    """Returns all of the user's code that a config depends on."""
    files: dict[str, Path] = {}
    for source in user_sources(config).values():
        files |= find_files(source)
    return files


def read_user_code(config: Config) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in user_files(config).items()}
