"""Starts the executor that a config names."""

from ..config import Config
from ..usercode import own_sources, split_source
from .base import Executor
from .local import LocalExecutor


def start_executor(config: Config) -> Executor:
    """Returns at once; the workers go on starting while the caller reads the data."""
    folders = [split_source(source)[0].resolve().parent for source in own_sources(config).values()]
    return LocalExecutor(config.workers, config.device, folders)
