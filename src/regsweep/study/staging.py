"""Writes a results folder's files where they wait to be published: the record, then all else."""

import shutil
from collections.abc import Callable
from pathlib import Path

from ..config.sources import user_sources
from ..core.contents import write_contents
from ..core.files import link_or_copy, list_files
from ..core.usercode import IMPORT_ROOTS, import_roots, name_copy
from ..export.layout import DATA, USER_CODE
from ..results import folder
from ..results.integrity import name_model
from ..results.study import Study
from .disk import list_kept_members
from .search.journal import write_journal
from .session import Session

# Writes the report, or a comparison's tables, into a staged folder that will become `out`.
WriteReport = Callable[[Path, Path], object]


def stage_record(session: Session, study: Study, staged: Path) -> None:
    """Completes `study/`, from which every other file can be made again."""
    folder.write_record(staged / folder.STUDY, study, indent=None)
    members = session.workspace.members
    members.copy_to(
        staged / folder.MEMBERS,
        keys=[key for run in study.runs for key in run.members],
        with_state=list_kept_members(study, members),
    )
    if session.watcher:
        folder.write_record(staged / folder.INPUTS, session.watcher.inputs)
        _stage_user_files(session, staged / folder.CODE)
    write_contents(staged / folder.RECORD, of=study.fingerprint)


def stage_tables(study: Study, staged: Path) -> None:
    folder.write_tables(staged, study)
    write_journal(staged / folder.JOURNAL, study.runs, study.objective)


def stage_model(session: Session, study: Study, staged: Path) -> list[str]:
    """Exports the model, and returns the names of the user's files that it holds copies of."""
    session.kind.export(staged, study)
    model = staged / folder.MODEL
    code = staged / folder.CODE
    copied = [name for name in list_files(code) if name != IMPORT_ROOTS]
    if copied and not (model / DATA / USER_CODE).exists():
        shutil.copytree(code, model / USER_CODE, copy_function=link_or_copy)
    write_contents(model, of=name_model(study), copied_from_you=copied)
    return copied


def _stage_user_files(session: Session, code: Path) -> None:
    """Copies the user's files in their own layout, so that they find each other as before."""
    assert session.watcher
    sources = list(user_sources(session.request.config).values())
    for name, path in session.user_files.items():
        _write(code / (name_copy(path, sources) or name), session.user_code[name])
    for name, copy in session.watcher.inputs.carried.items():
        _write(code / copy, session.watcher.read(name))
    roots = [name_copy(root, sources) for source in sources for root in import_roots(source)]
    lines = "".join(f"{root}\n" for root in dict.fromkeys(roots))
    _write(code / IMPORT_ROOTS, lines.encode())


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
