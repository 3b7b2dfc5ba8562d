"""The files of a user's own Hydra project: its configs, its root, and the classes that it names."""

import os
import runpy
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from hydra import compose
from hydra.errors import ConfigCompositionException
from omegaconf import DictConfig, OmegaConf

from ..core.errors import InputError
from .hydra_calls import separate_hydra
from .project_keys import spell_choice

# What `${hydra:runtime.output_dir}` means. With a time in it, every run would be another study.
OUTPUT_DIR = "runs/project_output"
_ROOT_MARKS = (".project-root", "pyproject.toml", "setup.py", ".git")
# No job runs, so a plugin that only colours its log need not be installed.
_PLAIN_LOGGING = ("hydra/hydra_logging=default", "hydra/job_logging=default")


@dataclass(frozen=True)
class ComposedProject:
    """A project's config, with nothing resolved.

    Attributes:
        choices: The options by group, with a + before each group that its defaults list lacks.
    """

    tree: dict[str, Any]
    choices: dict[str, Any]
    files: list[Path]


def compose_project(
    path: Path, choices: Mapping[str, Any], resolvers: str | None
) -> ComposedProject:
    if resolvers:
        _run_once(Path(resolvers).resolve(), find_root(path))
    with separate_hydra(f"project={path}", path.resolve().parent) as files:
        config, choices = _compose_appending(path.name, dict(choices))
    tree: Any = OmegaConf.to_container(config)
    hydra = tree["hydra"]
    hydra["runtime"] |= {"output_dir": OUTPUT_DIR, "cwd": "."}
    hydra["run"]["dir"] = OUTPUT_DIR
    hydra["job"] |= {"name": path.stem, "num": 0, "id": "0"}
    if resolvers:
        files.append(Path(resolvers))
    return ComposedProject(tree, choices, list(dict.fromkeys(files)))


def find_root(config: Path) -> Path:
    """Returns the project's top folder: the nearest marked as one, or the configs' parent."""
    folders = config.resolve().parents
    for folder in folders:
        if any((folder / mark).exists() for mark in _ROOT_MARKS):
            return folder
    return folders[0].parent


def find_source(key: str, target: str, config: Path) -> str:
    """Turns `src.models.net.Net` into `src/models/net.py:Net`, without importing it."""
    *names, class_name = target.split(".")
    root = find_root(config)
    folder = config.resolve().parent
    roots = [Path.cwd(), root, root / "src", folder, folder.parent, *map(Path, sys.path)]
    for base in roots if names else []:
        module = base.joinpath(*names)
        for file in (module / "__init__.py", module.with_name(f"{module.name}.py")):
            if file.is_file():
                _check_importable(target, base, names)
                return f"{_from_here(file)}:{class_name}"
    raise InputError(
        f"{key}={target}: there is no file {'/'.join(names)}.py here, in {root} or among the "
        "installed packages; it should name a class or function of a module"
    )


def portable_name(path: Path) -> str:
    """Returns the path from the working directory, or the bare name of a file outside it."""
    name = _from_here(path)
    return path.name if name.is_absolute() else name.as_posix()


def _from_here(path: Path) -> Path:
    path = Path(os.path.abspath(path))  # noqa: PTH100 (keeps links)
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _check_importable(target: str, base: Path, names: list[str]) -> None:
    """Workers import from the working directory, and from the top of a file's package."""
    packages = [base.joinpath(*names[:n_names]) for n_names in range(1, len(names))]
    is_package = all((package / "__init__.py").is_file() for package in packages)
    if not is_package and base != Path.cwd() and str(base) not in sys.path:
        raise InputError(f"{target} can be imported only from {base}; run regsweep in that folder")


def _compose_appending(name: str, choices: dict[str, Any]) -> tuple[DictConfig, dict[str, Any]]:
    words = [spell_choice(group, option) for group, option in choices.items()]
    try:
        config = compose(name, [*_PLAIN_LOGGING, *words], return_hydra_config=True)
    except ConfigCompositionException as error:
        for group in choices:
            if f"use +{group}=" in str(error):
                choices[f"+{group}"] = choices.pop(group)
                return _compose_appending(name, choices)
        raise
    return config, choices


@cache
def _run_once(file: Path, root: Path) -> None:
    """A resolver can be registered only once."""
    sys.path[:0] = [str(file.parent), str(root)]
    try:
        runpy.run_path(str(file))
    except (Exception, SystemExit) as error:
        raise InputError(
            f"project.resolvers={file} cannot be run: {type(error).__name__}: {error}"
        ) from None
    finally:
        sys.path.remove(str(file.parent))
        sys.path.remove(str(root))
