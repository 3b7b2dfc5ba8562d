"""Under `dvc repro`, refuses an input that the stage does not list: DVC would miss an edit."""

import os
from pathlib import Path

from ..config import Config
from ..config.sources import user_files
from ..core.errors import InputError


def check_stage_inputs(config: Config) -> None:
    address = os.environ.get("DVC_STAGE")
    if not address:
        return
    inputs = _input_files(config)
    if not inputs:
        return
    from dvc.repo import Repo

    file, _, name = address.replace("../", "").rpartition(":")
    with Repo() as repository:
        stages = [
            stage for stage in repository.index.stages if getattr(stage, "name", None) == name
        ]
    # The address is relative to wherever dvc was run, so several stages may fit it.
    stages = [
        stage
        for stage in stages
        if stage.path.endswith(file) and Path(stage.wdir).resolve() == Path.cwd()
    ]
    if not stages:
        return
    followed = [Path(dependency.fs_path).resolve() for stage in stages for dependency in stage.deps]
    for path in inputs:
        if not any(path.resolve().is_relative_to(dependency) for dependency in followed):
            raise InputError(
                f"DVC would miss a change to {os.path.relpath(path)}; "
                f"add it to the deps of the stage {address}, "
                "or move it into a folder that they list"
            )


def _input_files(config: Config) -> list[Path]:
    data = config.data
    names = [
        data.path,
        data.val_path,
        data.test_path,
        *data.args.values(),
        *config.model.args.values(),
    ]
    paths = [
        Path(name).expanduser()
        for name in names
        if name and isinstance(name, str) and name != data.dir
    ]
    return [path for path in paths if os.path.exists(path)] + list(user_files(config).values())  # noqa: PTH110 (any text)
