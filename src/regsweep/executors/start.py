"""Starts the executor that a config names."""

from ..config import Config
from ..config.sources import user_files, user_sources
from ..core.usercode import import_roots
from .base import Executor
from .local import LocalExecutor
from .ray.executor import RayExecutor


def start_executor(config: Config) -> Executor:
    """Returns at once; the workers go on starting while the caller reads the data."""
    folders = [root for source in user_sources(config).values() for root in import_roots(source)]
    if config.executor.name == "ray":
        return RayExecutor(
            config.executor.address, config.workers, config.device, folders, user_files(config)
        )
    return LocalExecutor(config.workers, config.device, folders, user_files(config).values())
