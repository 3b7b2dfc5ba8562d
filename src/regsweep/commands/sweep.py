"""`regsweep sweep` and `regsweep train`: search, confirm, test, and publish."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import safetensors.numpy

from ..config.space import Space
from ..executors.start import start_executor
from ..report.page import write_report
from ..results import folder
from ..results.publishing import locate_study
from ..results.study import Study
from ..study.lifecycle import run_study
from ..study.search.live import RunContext
from ..study.session import Command, Request, Session, open_session
from ..study.summarise import summarise
from ..study.tuning import Tuned, arms_of, make_plan
from .closing import print_summary


def sweep(request: Request, command: Command = "sweep") -> Path:
    """Runs, resumes or extends a sweep, and returns its results folder."""
    with (
        closing(start_executor(request.config)) as executor,
        open_session(command, request, executor) as session,
    ):
        study = run_study(session, arms_of(session), conclude, write_report)
    with folder.locked(session.out):
        out = locate_study(session.out, study)
        if out != session.out:
            request.terminal.say(
                f"Another sweep has taken {session.out}; this one is now in {out}."
            )
        print_summary(study, out, request)
    return out


def train(request: Request) -> Path:
    """Trains one setting, as a sweep with no search and no baseline. It gives the same files."""
    auto = [key for key in request.config.auto if not key.endswith("trials")]
    alone = {
        "space": Space(dimensions={}),
        "auto": auto,
        "search.trials": 1,
        "search.baseline_trials": 0,
    }
    return sweep(replace(request, config=request.config.with_values(alone)), "train")


def dry_run(request: Request) -> None:
    """Says what a sweep would do, and trains nothing."""
    with (
        closing(start_executor(request.config)) as executor,
        open_session("sweep", request, executor) as session,
    ):
        terminal = request.terminal
        terminal.say(*session.study.data.lines())
        session.workspace.scratch.mkdir(parents=True, exist_ok=True)
        inspection = make_plan(session, arms_of(session), is_dry=True).inspection
        terminal.say("Layers:", *(f"  {line}" for line in inspection.layers))


def conclude(session: Session, context: RunContext, outcomes: list[Tuned]) -> Study:
    outcome = summarise(session, context, outcomes)
    staging = session.workspace.staging
    study = session.study.model_copy(update={"runs": outcome.runs, "summary": outcome.summary})
    if outcome.predictions:
        (staging / folder.TEST_PREDICTIONS).parent.mkdir(parents=True)
        (staging / folder.TEST_PREDICTIONS).write_bytes(safetensors.numpy.save(outcome.predictions))
    return study
