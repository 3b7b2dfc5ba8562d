"""Opens a study: reads its data, settles its config and identity, and locks its workspace."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Literal

from ..config import Config
from ..config.sources import user_files
from ..core import provenance
from ..data.load import Given
from ..executors.base import Executor
from ..results import folder
from ..results.identity import digest_code, fingerprint
from ..results.portable import absolute_paths, make_portable
from ..results.scorings import find_scorings, note_scoring
from ..results.study import Provenance, Study
from ..results.workspace import Workspace, make_root, open_workspace
from ..tracking.redact import redact
from .kinds import KINDS, ModelKind
from .terminal import Terminal
from .watching import WatchingExecutor

Command = Literal["sweep", "train", "compare"]


@dataclass(frozen=True)
class Request:
    """What a user asked for.

    Attributes:
        typed: The command line, for the record.
        given: Data from the Python API, in place of a file.
        started: When the command began, by the monotonic clock.
        time_share: The share of the time left that this study may use.
    """

    config: Config
    terminal: Terminal
    typed: str = ""
    given: Given = None
    started: float = field(default_factory=time.monotonic)
    time_share: float = 1.0

    @property
    def deadline(self) -> float:
        """When the whole command should have ended, by the monotonic clock."""
        return self.started + (self.config.search.timeout or math.inf)


@dataclass(frozen=True)
class Session:
    """An open study.

    Attributes:
        study: It has no runs yet. Its config is the portable one, and `request` has the user's.
        watcher: The executor again, if the user's own code runs in it.
        user_files: The files that the user's classes import by name.
        user_code: Those as they were at the start, whatever is edited later.
    """

    request: Request
    study: Study
    kind: ModelKind
    executor: Executor
    workspace: Workspace
    watcher: WatchingExecutor | None
    user_files: dict[str, Path]
    user_code: dict[str, bytes]
    opened: float

    @property
    def out(self) -> Path:
        name = re.sub(r"[^\w.-]+", "_", self.study.data.name)  # so that commands need no quotes
        default = Path(folder.RUNS, f"{name}-{self.study.fingerprint[:8]}")
        return Path(self.request.config.out or default).expanduser()

    @property
    def root(self) -> Path:
        """The folder of workspaces."""
        return self.workspace.path.parent

    def describe_workspace(self) -> None:
        """Records what the unfinished study is, so that a later command can say what changed."""
        path = self.workspace.path
        self.workspace.note(out=self.request.config.out)
        folder.write_record(path / folder.STUDY, self.study, indent=None)
        folder.write_record(path / folder.PROVENANCE, self.describe_run())
        if self.watcher:
            self.watcher.on_change = partial(folder.write_record, path / folder.INPUTS)
            self.watcher.on_change(self.watcher.inputs)

    def count_scoring(self) -> None:
        """Notes that the test rows are being scored. To resume with equal budgets is no news."""
        budgets = describe_budgets(self.study.config)
        if self.workspace.ledger.scored_under != budgets:
            inputs = self.watcher.inputs.model_dump_json() if self.watcher else ""
            note_scoring(self.root, self.study, budgets + inputs)
            self.workspace.note(scored_under=budgets)

    def describe_run(self) -> Provenance:
        config = self.request.config
        ledger = self.workspace.ledger
        scorings = find_scorings(self.root, self.out, self.study)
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
            n_test_scorings=len(scorings),
            scorings=scorings,
        )


def describe_budgets(config: Config) -> str:
    return config.model_dump_json(include={"search", "confirm", "export"})


@contextmanager
def open_session(
    command: Command, request: Request, executor: Executor, root: Path | None = None
) -> Iterator[Session]:
    """Holds the study's lock while it is open. `root` replaces the usual folder of workspaces."""
    opened = time.monotonic()
    files = user_files(request.config)
    user_code = {name: path.read_bytes() for name, path in files.items()}
    code = digest_code(user_code)
    watcher = WatchingExecutor(executor, request.config) if files else None
    executor = watcher or executor
    root = make_root(root)
    config = request.config.with_values({"device": executor.device})
    with NamedTemporaryFile(dir=root) as scratch:
        kind = KINDS[config.capabilities](config, request.given, executor, Path(scratch.name))
    config = make_portable(kind.config)
    identity = fingerprint(command, config, kind.description, code)
    study = Study(
        command=command,
        fingerprint=identity,
        config=config,
        data=kind.description,
        code=code,
        objective=kind.objective,
    )
    with open_workspace(identity, root) as workspace:
        yield Session(request, study, kind, executor, workspace, watcher, files, user_code, opened)
