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
from ..config.sources import read_user_code
from ..core import provenance
from ..data.load import Given
from ..executors.base import Executor
from ..results.portable import absolute_paths, fingerprint, make_portable
from ..results.study import Provenance, Study
from ..results.workspace import Workspace, make_root, open_workspace
from ..tracking.redact import redact
from .kinds import KINDS, ModelKind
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
    """An open study.

    Attributes:
        study: It has no runs yet. Its config is the portable one, and `request` has the user's.
        user_code: The user's files as they were at the start, whatever is edited later.
    """

    request: Request
    study: Study
    kind: ModelKind
    executor: Executor
    workspace: Workspace
    user_code: dict[str, bytes]
    opened: float

    @property
    def out(self) -> Path:
        name = re.sub(r"[^\w.-]+", "_", self.study.data.name)  # so that commands need no quotes
        default = Path("runs", f"{name}-{self.study.fingerprint[:8]}")
        return Path(self.request.config.out or default).expanduser()

    def describe_run(self) -> Provenance:
        config = self.request.config
        ledger = self.workspace.ledger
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
    user_code = read_user_code(request.config)
    if user_code:
        code["own"] = provenance.digest_files(user_code)
    root = make_root(root)
    config = request.config.with_values({"device": executor.device})
    with NamedTemporaryFile(dir=root) as scratch:
        kind = KINDS[config.capabilities](config, request.given, executor, Path(scratch.name))
    config = make_portable(kind.config)
    identity = fingerprint(config, kind.description.digest, code | {"command": command})
    study = Study(
        command=command,
        fingerprint=identity,
        config=config,
        data=kind.description,
        code=code,
        objective=kind.objective,
    )
    with open_workspace(identity, root) as workspace:
        yield Session(request, study, kind, executor, workspace, user_code, opened)
