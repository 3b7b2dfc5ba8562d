"""Keeps DVC from taking stale results for fresh ones, when a command runs as one of its stages.

DVC would miss an edit to an input that the stage does not list. And it hashes those that are
listed after the command ends, so it would record an edit made meanwhile as what was used.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ..config import Config
from ..config.compose import Composed, builtin_conf
from ..config.keys import ARGUMENT_KEYS, lookup, walk
from ..config.sources import user_files, user_sources
from ..core.environment import expand
from ..core.errors import InputError, RegsweepError
from ..core.files import digest_file
from ..core.package import PACKAGE


@contextmanager
def guard_stage(composed: Composed) -> Iterator[Callable[[Path], None]]:
    """Refuses an input that the stage does not list, and fails if one changes before the end.

    Yields:
        A check of a results folder, for the files that the user's code turned out to read.
    """
    address = os.environ.get("DVC_STAGE")
    listed = _listed_by(address) if address else None
    if address is None or listed is None:
        yield lambda out: None
        return
    inputs = _find_inputs(composed, listed)
    _refuse_unlisted(inputs, listed, address)
    watched = [*inputs, *(path for path in listed if path.is_file())]
    if _is_covered(PACKAGE, listed):
        watched.append(PACKAGE)
    # A folder that starts empty is one that the user's code fills, as with a download.
    watched = [path for path in dict.fromkeys(watched) if any(_files_in(path))]
    before = _digest_files(watched)
    if user_sources(composed.config):
        # The user's code may read any file of a listed folder, and may add its own there.
        before |= _digest_files(path for path in listed if path not in watched)
    yield partial(_check_files_read, listed, address)
    after = _digest_files([*watched, *before])
    changed = sorted({path for path, _ in before.items() ^ after.items()})
    if changed:
        raise RegsweepError(
            f"{os.path.relpath(changed[0])} changed while the stage {address} ran, so DVC would "
            "record inputs that these results did not come from; run the stage again"
        )


def _refuse_unlisted(inputs: list[Path], listed: list[Path], address: str) -> None:
    for path in inputs:
        if not _is_covered(path, listed):
            raise InputError(
                f"DVC would miss a change to {os.path.relpath(path)}; add it to the deps of the "
                f"stage {address}, or move it into a folder that they list"
            )


def _check_files_read(listed: list[Path], address: str, out: Path) -> None:
    """Files outside the working directory, such as a hub's cache, are not the pipeline's."""
    from ..results.inputs import read_inputs

    inputs = read_inputs(out)
    paths = [Path(name) for name in inputs.files] if inputs else []
    _refuse_unlisted([path for path in paths if not path.is_absolute()], listed, address)


def _listed_by(address: str) -> list[Path] | None:
    """Returns the deps and params files of the running stage, or None if we are not its command."""
    from dvc.repo import Repo

    # The address is relative to wherever dvc was run, so several stages may fit it.
    file, _, name = address.replace("../", "").rpartition(":")
    with Repo() as repository:
        stages = [
            stage
            for stage in repository.index.stages
            if getattr(stage, "name", None) == name
            and stage.path.endswith(file)
            and Path(stage.wdir).resolve() == Path.cwd()
        ]
    if not stages:
        return None
    return [Path(dependency.fs_path) for stage in stages for dependency in stage.deps]


def _find_inputs(composed: Composed, listed: list[Path]) -> list[Path]:
    # regsweep's own defaults are a stage's business only if it lists some of them.
    conf = builtin_conf()
    lists_conf = any(_is_covered(path, [conf]) for path in listed)
    files = [path for path in composed.files if lists_conf or not path.is_relative_to(conf)]
    return [*_data_files(composed.config), *user_files(composed.config).values(), *files]


def _data_files(config: Config) -> Iterator[Path]:
    data = config.data
    tree = config.model_dump()
    arguments = [lookup(tree, key) for key in ARGUMENT_KEYS if not key.startswith("lightning")]
    names = [data.path, data.val_path, data.test_path]
    names += [value for _, value in walk(expand(arguments))]
    for name in names:
        if not isinstance(name, str) or name in ("", data.dir):
            continue
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (any text)
        # A text such as "." or "/" is a separator, or a root that would hold the results too.
        if os.path.exists(path) and not Path.cwd().is_relative_to(path.resolve()):  # noqa: PTH110
            yield path


def _is_covered(path: Path, listed: Iterable[Path]) -> bool:
    """With `cache.type=symlink`, a listed file is a link into DVC's cache, and is not followed."""
    places = [path.resolve()]
    if path.is_file():
        places.append(path.parent.resolve() / path.name)
    for dependency in listed:
        roots = (dependency.resolve(), dependency.parent.resolve() / dependency.name)
        if any(place.is_relative_to(root) for place in places for root in roots):
            return True
    return False


def _files_in(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    for file in path.rglob("*"):
        if file.is_file() and "__pycache__" not in file.parts and not file.name.startswith("."):
            yield file


def _digest_files(paths: Iterable[Path]) -> dict[Path, str]:
    files = {file for path in paths for file in _files_in(path)}
    return {file: digest_file(file) for file in files}
