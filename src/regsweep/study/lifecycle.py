"""The course of any study: recognise a finished one, or else train, stage, publish and mirror."""

from collections.abc import Callable, Sequence
from contextlib import closing

from ..results import folder
from ..results.study import Study
from ..results.workspace import finished_study
from ..tracking.tracker import Tracker
from .search.arms import Arm
from .search.journal import write_journal
from .search.live import RunContext
from .session import Session
from .tuning import Tuned, open_run_context, tune


def run_study(
    session: Session,
    arms: Sequence[Arm],
    conclude: Callable[[Session, RunContext, list[Tuned]], Study],
    add_files: Callable[[Session, Study], None],
) -> Study:
    """Returns the finished study, which `session.out` then holds.

    Args:
        conclude: Tests the tuned arms, and stages the command's own records.
        add_files: Stages what is derived from the records, once all of them are staged.
    """
    terminal = session.request.terminal
    workspace = session.workspace
    out = session.out
    earlier = finished_study(out, session.study.fingerprint)
    terminal.say(*session.study.data.lines())
    if earlier and earlier.config == session.study.config:
        workspace.remove_if_published()
        terminal.say(f"{out} already holds this study, finished; there is nothing to train.")
        provenance = folder.read_provenance(out) or session.describe_run()
        with closing(Tracker(session.request.config, earlier, provenance, terminal.say)) as tracker:
            _finish_tracking(tracker, session)
        return earlier

    if workspace.is_resumed:
        terminal.say("Resuming an interrupted study.")
    elif earlier:
        terminal.say(f"Extending the study in {out}.")
    out.mkdir(parents=True, exist_ok=True)  # if this fails, it should do so before the training
    workspace.begin(extended=out if earlier else None)
    with closing(
        Tracker(session.request.config, session.study, session.describe_run(), terminal.say)
    ) as tracker:
        with open_run_context(session, arms, tracker.update) as context:
            study = conclude(session, context, tune(arms, context, workspace))
        with terminal.waiting("writing the results"):
            _stage_records(session, study, context.scheduler.n_epochs_trained)
            add_files(session, study)
        set_aside = workspace.publish(out)
        if set_aside:
            terminal.say(f"What {out} held under the same names is now in {set_aside}.")
        _finish_tracking(tracker, session)
    return study


def _finish_tracking(tracker: Tracker, session: Session) -> None:
    with session.request.terminal.waiting(
        f"the results are in {session.out}; waiting for MLflow to take them"
    ):
        tracker.finish(session.out)


def _stage_records(session: Session, study: Study, n_epochs_trained: int) -> None:
    staging = session.workspace.staging
    folder.write_record(staging / folder.STUDY, study, indent=None)
    folder.write_record(
        staging / folder.PROVENANCE,
        session.describe_run().model_copy(update={"n_epochs_trained": n_epochs_trained}),
    )
    folder.write_trials(staging / folder.TRIALS, study)
    write_journal(staging / folder.JOURNAL, study.runs, study.objective)
    # Of the other networks only hashes are kept, and `replay` can train any of them again.
    chosen = study.chosen_runs()
    session.workspace.members.copy_to(
        staging / folder.MEMBERS,
        keys=[key for run in study.runs for key in run.members],
        with_state=[key for run in study.runs if run.name in chosen for key in run.members],
    )
    for name, content in session.user_code.items():
        (staging / folder.CODE / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / folder.CODE / name).write_bytes(content)
