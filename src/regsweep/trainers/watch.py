"""Notes which of the user's files a job imports or opens, through Python's audit events."""

import os
import re
import sys
import sysconfig
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..core.files import digest_file
from ..core.package import PACKAGE
from .jobs import Job

_SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share")
# Installed packages, caches, and hidden files such as .env, which hold secrets that come and go.
_NOT_THE_USERS = re.compile(r"/(\.|(site|dist)-packages/|__pycache__/|torchinductor_)|\.nb[ci]$")


@dataclass(frozen=True)
class WatchedJob:
    """Runs another job. It returns a `Watched`."""

    job: Job


@dataclass(frozen=True)
class Watched:
    """A job's result, and the user's files behind it.

    Attributes:
        modules: The SHA-256 that each module had when this worker ran it, in this job or before.
        read: The other files that this job read.
        written: The files that this job wrote, such as logs and caches. They are no inputs.
    """

    result: Any
    modules: dict[str, str]
    read: frozenset[str]
    written: frozenset[str]


class FileWatch:
    """Watches one worker's jobs."""

    def __init__(self) -> None:
        self._modules: dict[str, str] = {}
        self._read: set[str] = set()
        self._written: set[str] = set()

    def run(self, work: Callable[[], Any]) -> Watched:
        started = time.time_ns()
        watching = _install_hook()
        watching.append(self)
        try:
            result = work()
        finally:
            watching.remove(self)
        written = {path for path in self._written if _is_users_file(path)}
        ended = time.time_ns()
        read = set()
        for path in filter(_is_users_file, self._read - written - self._modules.keys()):
            # One that changed meanwhile may have been written by compiled code, which is not seen.
            if not started <= Path(path).stat().st_mtime_ns <= ended:
                read.add(path)
        self._read.clear()
        self._written.clear()
        return Watched(result, dict(self._modules), frozenset(read), frozenset(written))

    def note_open(self, path: Any, flags: int) -> None:
        if not isinstance(path, int):
            paths = self._written if flags & (os.O_WRONLY | os.O_RDWR) else self._read
            paths.add(_absolute(path))

    def note_module(self, filename: str) -> None:
        path = _absolute(filename)
        if _is_users_file(path):
            self._modules[path] = digest_file(Path(path))


@cache
def _install_hook() -> list[FileWatch]:
    """Returns the list of the watches that are on. A hook cannot be removed, so there is one."""
    watching: list[FileWatch] = []

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        for watch in watching:
            if event == "open":
                watch.note_open(arguments[0], arguments[2])
            elif event == "sqlite3.connect":
                watch.note_open(arguments[0], os.O_RDONLY)
            elif event == "exec" and hasattr(arguments[0], "co_filename"):
                watch.note_module(arguments[0].co_filename)

    sys.addaudithook(hook)
    return watching


def _absolute(path: Any) -> str:
    return os.path.abspath(os.fsdecode(path))  # noqa: PTH100 (keeps links, which may be redirected)


def _is_users_file(path: str) -> bool:
    if path.startswith(_list_foreign_folders()):
        return False
    shared = os.path.commonpath([path, Path.cwd()]).rstrip("/")
    if _NOT_THE_USERS.search(path.removeprefix(shared)):
        return False
    return os.path.isfile(path)  # noqa: PTH113 (any text)


@cache
def _list_foreign_folders() -> tuple[str, ...]:
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    return tuple(f"{folder}/" for folder in (*_SYSTEM_FOLDERS, *libraries, PACKAGE))
