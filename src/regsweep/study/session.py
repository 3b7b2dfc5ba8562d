"""Opens a study: reads its data, settles its config and identity, and locks its workspace."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Literal

from ..config import Config
from ..config.auto import fit_to_data
from ..config.compose import check_space
from ..config.sources import read_user_code
from ..core import provenance
from ..core.errors import InputError
from ..data.dataset import Dataset
from ..data.load import IMAGE_KINDS, Given, Prepared, load_data
from ..data.loaders import UserLoaders
from ..executors.base import Executor
from ..results.portable import absolute_paths, fingerprint, make_portable
from ..results.study import Provenance, Study
from ..results.workspace import Workspace, make_root, open_workspace
from ..scoring.metrics import check_metric, find_metric
from ..scoring.objective import Objective
from ..tracking.redact import redact
from .kinds.lightning import (
    BUILT_IN_ONLY,
    open_own_data,
    own_objective,
    refuse_unheeded,
    settle_own,
)
from .terminal import Terminal

Command = Literal["sweep", "train", "compare"]


@dataclass(frozen=True)
class Request:
    """What a user asked for.

    Attributes:
        typed: The command line, for the record.
        given: Data from the Python API, in place of a file.
    """

    config: Config
    terminal: Terminal
    typed: str = ""
    given: Given = None


@dataclass(frozen=True)
class Session:
    """An open study. `study` has no runs yet; its config is the portable one, and `request` has the user's own.

    Attributes:
        prepared: None for a user's own LightningModule, which reads its own data.
        user_code: The user's files as they were at the start, whatever is edited while the study runs.
    """

    request: Request
    study: Study
    dataset: Dataset | UserLoaders
    prepared: Prepared | None
    executor: Executor
    workspace: Workspace
    user_code: dict[str, bytes]
    opened: float

    @property
    def out(self) -> Path:
        name = re.sub(
            r"[^\w.-]+", "_", self.study.data.name
        )  # so that later commands need no quotes
        default = Path("runs", f"{name}-{self.study.fingerprint[:8]}")
        return Path(self.request.config.out or default).expanduser()

    def describe_run(self) -> Provenance:
        config, ledger = self.request.config, self.workspace.ledger
        commit, is_dirty = provenance.git_state()
        return Provenance(
            id=ledger.id,
            command=redact(self.request.typed),
            git_commit=commit,
            git_dirty=is_dirty,
            versions=provenance.library_versions(),
            hardware=provenance.describe_hardware() | {"device": self.executor.device},
            folder=str(Path.cwd()),
            paths=absolute_paths(config),
            tracking=config.tracking.model_copy(
                update={"uri": config.tracking.uri and redact(config.tracking.uri)}
            ),
            executor=config.executor.name,
            n_workers=self.executor.n_workers,
            started=ledger.started,
            seconds=round(time.monotonic() - self.opened, 1),
            n_test_scorings=ledger.n_test_scorings,
        )


@contextmanager
def open_session(
    command: Command, request: Request, executor: Executor, root: Path | None = None
) -> Iterator[Session]:
    """Holds the study's lock while it is open. `root` replaces the usual folder of workspaces."""
    opened = time.monotonic()
    code = {"regsweep": provenance.package_digest()}
    if user_code := read_user_code(request.config):
        code["own"] = provenance.digest_files(user_code)
    root, prepared = make_root(root), None
    config = request.config.with_values({"device": executor.device})
    dataset: Dataset | UserLoaders
    if request.config.data.name == "own":
        config = settle_own(config)
        objective = own_objective(config)
        with NamedTemporaryFile(dir=root) as scratch:
            dataset, description = open_own_data(config, executor, Path(scratch.name))
    else:
        prepared = _load(request)
        dataset, description = prepared.dataset, prepared.description
        config = _settle(config, prepared)
        objective = Objective(
            name=config.metric, higher_is_better=find_metric(config.metric).higher_is_better
        )
    config = make_portable(config)
    identity = fingerprint(config, description.digest, code | {"command": command})
    study = Study(
        command=command,
        fingerprint=identity,
        config=config,
        data=description,
        code=code,
        objective=objective,
    )
    with open_workspace(identity, root) as workspace:
        yield Session(request, study, dataset, prepared, executor, workspace, user_code, opened)


def _load(request: Request) -> Prepared:
    config, data = request.config, request.config.data
    task = find_metric(config.metric).task
    if data.task == "auto" and "metric" not in config.auto and data.name not in IMAGE_KINDS:
        data = data.model_copy(update={"task": task})
    return load_data(
        data,
        request.given,
        refit=config.export.kind == "refit" or config.compare.refit,
        for_own_model=config.model.name == "own",
    )


def _settle(config: Config, prepared: Prepared) -> Config:
    dataset = prepared.dataset
    config = fit_to_data(
        config, dataset.task, dataset.n_train(), dataset.input_shape, dataset.n_folds_per_run
    )
    check_metric(config.metric, dataset.task)
    check_space(config)
    if config.model.name == "own":
        refuse_unheeded(config, BUILT_IN_ONLY, "your own model")
    if config.model.name == "convnet" and len(dataset.input_shape) != 3:
        raise InputError(
            f"model=convnet needs images, but a row has the shape {dataset.input_shape}; use model=mlp"
        )
    return config
