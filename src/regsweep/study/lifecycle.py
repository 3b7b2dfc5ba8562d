"""The course of any study: recognise a finished one, or else train, stage, publish and mirror."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from ..core.errors import InputError
from ..data.description import shorten
from ..results import folder
from ..results.integrity import verify_model, verify_study
from ..results.ownership import names_written, refuse_foreign, refuse_unusable
from ..results.publishing import is_intact, mend
from ..results.runs import Run
from ..results.study import Provenance, Study
from ..tracking.tracker import Tracker
from .disk import WeightKeeper, list_kept_members
from .earlier import choose_workspace, holds_fingerprint, may_reuse_out
from .search.arms import Arm
from .search.live import RunContext, train_to_end
from .session import Session, describe_budgets
from .staging import WriteReport, stage_model, stage_record, stage_tables
from .terminal import Terminal
from .tuning import Tuned, tune

Conclude = Callable[[Session, RunContext, list[Tuned]], Study]


def run_study(
    session: Session, arms: Sequence[Arm], conclude: Conclude, write_report: WriteReport
) -> Study:
    """Returns the finished study, which has been published in `session.out`.

    Args:
        conclude: Tests the tuned arms, and stages the command's own records.
    """
    refuse_unusable(session.out)
    session.request.terminal.say(*session.study.data.lines())
    is_reusable = may_reuse_out(session)
    finished = _reopen(session, write_report) if is_reusable else None
    if finished:
        return finished
    _begin(session, is_reusable)
    return _train(session, arms, conclude, write_report)


def mend_files(
    staged: Path, out: Path, study: Study, terminal: Terminal, also: Sequence[str] = ()
) -> None:
    """Puts freshly staged files in the place of those that are missing or damaged."""
    files = [path for path in sorted(staged.iterdir()) if path.is_file()]
    names = [path.name for path in files if not is_intact(out / path.name, path, study)]
    names = [*also, *names]
    if not names:
        return
    set_aside = mend(staged, out, names)
    terminal.say(f"Rebuilt from the study's record: {', '.join(names)}.")
    if set_aside:
        terminal.say(f"What had been damaged or edited is now in {set_aside}.")


def _reopen(session: Session, write_report: WriteReport) -> Study | None:
    """Returns the study that `out` holds, made whole, unless something has to be trained."""
    terminal = session.request.terminal
    out = session.out
    with folder.locked(out):
        if not holds_fingerprint(out, session.study.fingerprint):
            return None  # another sweep has just taken its place
        try:
            study = folder.read_study(out)
            verify_study(out)
        except InputError as error:
            damage = str(error).partition("; ")[0]
            terminal.say(f"{damage}. What {out / folder.RECORD} has lost is made again.")
            return None
        if study.config != session.study.config:
            return None
        terminal.say(f"{out} already holds this study, finished; there is nothing to train.")
        provenance = folder.read_provenance(out) or _describe_lost_run(session)
        _rebuild(session, study, provenance, write_report)
        tracker = Tracker(session.request.config, study, provenance, terminal.say)
        tracker.keep(out)
    with closing(tracker):
        session.workspace.remove_if_published(study, provenance.id)
        _finish_tracking(tracker, session)
    return study


def _describe_lost_run(session: Session) -> Provenance:
    now = session.describe_run()
    unknown = dict.fromkeys(now.hardware, "not recorded")
    return now.model_copy(update={"hardware": unknown, "git_commit": None, "git_dirty": None})


def _rebuild(
    session: Session, study: Study, provenance: Provenance, write_report: WriteReport
) -> None:
    out = session.out
    with TemporaryDirectory(dir=session.root) as name:
        staged = Path(name)
        (staged / folder.RECORD).symlink_to((out / folder.RECORD).resolve())
        if folder.read_provenance(out):
            shutil.copyfile(out / folder.PROVENANCE, staged / folder.PROVENANCE)
        else:
            folder.write_record(staged / folder.PROVENANCE, provenance)
        stage_tables(study, staged)
        folders = []
        try:
            verify_model(out)
            (staged / folder.MODEL).symlink_to((out / folder.MODEL).resolve())
        except InputError:
            stage_model(session, study, staged)
            folders.append(folder.MODEL)
        write_report(staged, out)
        mend_files(staged, out, study, session.request.terminal, also=folders)


def _begin(session: Session, is_reusable: bool) -> None:
    terminal = session.request.terminal
    workspace = session.workspace
    out = session.out
    # A folder that cannot be used should say so before the training.
    refuse_foreign(out, names_written(is_comparison=session.study.command == "compare"))
    out.mkdir(parents=True, exist_ok=True)
    if workspace.is_resumed or not is_reusable:
        choose_workspace(session)
    with folder.locked(out):
        is_extended = is_reusable and holds_fingerprint(out, session.study.fingerprint)
        if workspace.is_resumed:
            terminal.say("Resuming an interrupted study.")
        elif is_extended:
            terminal.say(f"Extending the study in {out}.")
        workspace.begin(extended=out if is_extended else None)
        earlier = folder.find_study(out) if is_extended else None
    if earlier and earlier.config == session.study.config:
        # It is only being repaired, so it must end where it did, and is no new look at the rows.
        record = earlier.summary or earlier.comparison
        workspace.note(
            stopped_at=record and record.stopped_at,
            decisions=earlier.decisions,
            stopped_under=earlier.config.search.model_dump_json(),
            scored_under=describe_budgets(earlier.config),
        )
    session.describe_workspace()


def _train(
    session: Session, arms: Sequence[Arm], conclude: Conclude, write_report: WriteReport
) -> Study:
    terminal = session.request.terminal
    workspace = session.workspace
    keeper = WeightKeeper(workspace.members, session.study.config, session.study.objective)
    tracker = Tracker(session.request.config, session.study, session.describe_run(), terminal.say)

    def follow(run: Run) -> None:
        keeper.update(run)
        tracker.update(run)

    with closing(tracker):
        with tune(session, arms, follow) as (context, outcomes):
            study = conclude(session, context, outcomes)
            _restore_kept_weights(study, context)
        study = study.model_copy(update={"decisions": workspace.ledger.decisions})
        with terminal.waiting("writing the results"):
            _stage(session, study, context.scheduler.n_epochs_trained, write_report)
        tracker.keep(workspace.staging)
        set_aside = workspace.publish(session.out)
        if set_aside:
            terminal.say(f"What {session.out} held before is now in {set_aside}.")
        _finish_tracking(tracker, session)
    return study


def _restore_kept_weights(study: Study, context: RunContext) -> None:
    """Trains again any weights that the folder keeps, but which were deleted for room."""
    store = context.scheduler.store
    lost = {key for key in list_kept_members(study, store) if not store.size(key)}
    runs = [run for run in study.runs if lost.intersection(run.members)]
    context.scheduler.run([train_to_end(runs, context, need_weights=True)])


def _stage(
    session: Session, study: Study, n_epochs_trained: int, write_report: WriteReport
) -> None:
    staged = session.workspace.staging
    stage_record(session, study, staged)
    provenance = session.describe_run().model_copy(update={"n_epochs_trained": n_epochs_trained})
    folder.write_record(staged / folder.PROVENANCE, provenance)
    stage_tables(study, staged)
    if study.summary:
        _tell_of_copies(session, stage_model(session, study, staged))
    write_report(staged, session.out)


def _tell_of_copies(session: Session, copied: list[str]) -> None:
    say = session.request.terminal.say
    if copied:
        say(f"Copied into the model, for anyone who gets it to read: {shorten(copied)}")
    if session.watcher and session.watcher.inputs.withheld:
        say(
            f"Not copied into the model, for seeming to hold a secret: "
            f"{shorten(session.watcher.inputs.withheld)}. Where the model is loaded, your code "
            "must find that, or do without it."
        )


def _finish_tracking(tracker: Tracker, session: Session) -> None:
    waiting = f"the results are in {session.out}; waiting for MLflow to take them"
    with session.request.terminal.waiting(waiting):
        tracker.finish(session.out, session.request.deadline)
