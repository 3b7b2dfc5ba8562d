"""Decides which earlier work a study may reuse, and says why it cannot reuse the rest."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

from ..config.member import Member
from ..core.contents import read_contents
from ..core.errors import RegsweepError
from ..data.description import shorten
from ..executors.base import Failure
from ..results import folder
from ..results.identity import list_changed_settings, list_changes
from ..results.inputs import FirstEpoch, read_inputs
from ..results.publishing import next_earlier
from ..results.study import FORMAT, Study
from ..results.workspace import list_other_workspaces
from ..trainers.jobs import Snapshot, TrainJob
from ..trainers.progress import Progress
from .session import Session
from .watching import describe_first_epoch

_ROUNDING = 1e-6  # another CPU moves a first epoch's scores by less than this share
_MOST_CHANGES_NAMED = 4


def is_deleted_by_dvc(out: Path) -> bool:
    """Says whether DVC has taken a study's summary away, which it does to have it trained again."""
    return "DVC_STAGE" in os.environ and not (out / folder.SUMMARY).exists()


def holds_fingerprint(out: Path, fingerprint: str) -> bool:
    """Says whether a results folder's record, even a damaged one, is of this study."""
    contents = read_contents(out / folder.RECORD)
    if contents:
        return contents.of == fingerprint
    study = folder.find_study(out)
    return study is not None and study.fingerprint == fingerprint


def may_reuse_out(session: Session) -> bool:
    """Says whether `out` holds work of this very study, and tells the user if it holds another."""
    out = session.out
    if is_deleted_by_dvc(out):
        return False
    if holds_fingerprint(out, session.study.fingerprint):
        changes = _list_unseen_changes(session, out)
    else:
        other = folder.find_study(out)
        if other is None:
            return False
        changes = _list_changes(session, other, out)
    if changes:
        session.request.terminal.say(
            f"The study in {out} cannot be continued: {_join(changes)}. A new one begins, and "
            f"when it is finished the earlier one moves to {next_earlier(out)}."
        )
    return not changes


def choose_workspace(session: Session) -> None:
    """Leaves in the workspace only work that may be resumed, and says where any other is."""
    workspace = session.workspace
    if workspace.is_resumed:
        changes = _list_unseen_changes(session, workspace.path)
        if not changes:
            return
        _tell_of_unfinished(session, workspace.set_aside(), changes)
        return
    for path in workspace.list_set_aside():
        if not _list_unseen_changes(session, path):
            workspace.take_back(path)
            return
    _tell_of_other_studies(session)


def _tell_of_other_studies(session: Session) -> None:
    """Names the latest work that the same command might have been expected to go on with."""
    for path, ledger in list_other_workspaces(session.workspace):
        other = folder.find_study(path)
        if ledger["format"] < FORMAT:
            _tell_of_unfinished(session, path, ["it was begun by an earlier release of regsweep"])
            return
        if other is None:
            continue
        if other.data.name == session.study.data.name and ledger.get("out") == _typed_out(session):
            _tell_of_unfinished(session, path, _list_changes(session, other, path))
            return
    if _typed_out(session):
        return
    prefix = session.out.name.rpartition("-")[0]
    others = [path for path in session.out.parent.glob(f"{prefix}-*") if path != session.out]
    for path in sorted(others, key=lambda path: path.lstat().st_mtime, reverse=True):
        other = folder.find_study(path)
        if other and other.command == session.study.command:
            changes = _list_changes(session, other, path)
            # Whoever changes only a setting expects a new study.
            if changes != list_changed_settings(other.config, session.study.config):
                session.request.terminal.say(
                    f"The study in {path} cannot be continued: {_join(changes)}. It stays there, "
                    "and a new one begins."
                )
            return


def _typed_out(session: Session) -> str | None:
    return session.request.config.out


def _tell_of_unfinished(session: Session, path: Path, changes: Sequence[str]) -> None:
    session.request.terminal.say(
        f"An unfinished study cannot be resumed: {_join(changes)}. Its work stays in "
        f"{os.path.relpath(path)}, and resumes if you undo that; delete it if you will not. "
        "A new study begins."
    )


def _join(changes: Sequence[str]) -> str:
    named = "; ".join(changes[:_MOST_CHANGES_NAMED])
    n_more = len(changes) - _MOST_CHANGES_NAMED
    return f"{named}; and {n_more} more changes" if n_more > 0 else named


def _list_changes(session: Session, other: Study, path: Path) -> list[str]:
    provenance = folder.read_provenance(path)
    changes = list(list_changes(other, session.study, provenance.versions if provenance else {}))
    return changes or ["a library's version, or a variable that a setting refers to, has changed"]


def _list_unseen_changes(session: Session, path: Path) -> list[str]:
    """Lists changes that no fingerprint shows. With none, the work's inputs become this study's."""
    if session.watcher is None:
        return []
    inputs = read_inputs(path)
    if inputs is None:
        return ["its list of the files that your code reads is lost"]
    changed = inputs.list_changed_files()
    if changed:
        verb = "has" if len(changed) == 1 else "have"
        return [f"{shorten(changed, 5)}, which your code reads, {verb} changed"]
    if inputs.first_epoch and not _trains_alike(session, inputs.first_epoch):
        return [
            "your model no longer trains as it did, though its files are the same; perhaps an "
            "environment variable, a library or a file that compiled code reads has changed"
        ]
    session.watcher.adopt(inputs)
    return []


def _trains_alike(session: Session, recorded: FirstEpoch) -> bool:
    terminal = session.request.terminal
    with terminal.waiting("checking, for one epoch, that your model still trains as it did"):
        again = _score_first_epoch(session, recorded.member)
        if _are_close(again, recorded.scores):
            return True
        if _are_close(again, _score_first_epoch(session, recorded.member)):
            return False
    terminal.say(
        "Your model does not train twice alike, so only its files could be checked; "
        "they are unchanged."
    )
    return True


def _score_first_epoch(session: Session, member: Member) -> tuple[float, ...]:
    executor = session.executor
    job = TrainJob((Snapshot(member, Progress(), None),), 1, session.study.objective)
    with NamedTemporaryFile(dir=session.root) as scratch:
        shared = executor.share(session.kind.data, Path(scratch.name))
        result = executor.submit(job, shared).result()
    if isinstance(result, Failure):
        raise RegsweepError(result.reason)
    first = describe_first_epoch(member, result[0].progress)
    return first.scores if first else ()


def _are_close(scores: Sequence[float], others: Sequence[float]) -> bool:
    if len(scores) != len(others):
        return False
    pairs = zip(scores, others, strict=True)
    return all(math.isclose(score, other, rel_tol=_ROUNDING) for score, other in pairs)
