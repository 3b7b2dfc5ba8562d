"""`regsweep sweep` and `regsweep train`: search, confirm, test, and publish."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import safetensors.numpy

from ..config.space import Space
from ..executors.start import start_executor
from ..export.package import write_model
from ..report.page import write_report
from ..results import folder
from ..results.study import Study
from ..search.arms import sweep_arms
from .closing import print_summary
from .lifecycle import run_study
from .plan import announce_plan
from .session import Command, Request, Session, open_session
from .summarise import summarise
from .tuning import Tuned, make_scheduler
from ..search.live import Bench


def sweep(request: Request, command: Command = "sweep") -> Path:
    """Runs, resumes or extends a sweep, and returns its results folder."""
    with closing(start_executor(request.config)) as executor, open_session(command, request, executor) as session:
        study = run_study(session, sweep_arms(session.study.config), _conclude, _write_model_and_report)
    print_summary(study, session.out, request)
    return session.out


def train(request: Request) -> Path:
    """Trains one setting. That is a sweep with nothing to search and no baseline, so it gives the same files."""
    config = request.config.model_copy(update={"space": Space(dimensions={})})
    config = config.model_copy(update={"auto": [key for key in config.auto if not key.startswith("search.")]})
    return sweep(
        replace(request, config=config.with_values({"search.trials": 1, "search.baseline_trials": 0})), "train"
    )


def dry_run(request: Request) -> None:
    """Says what a sweep would do, and trains nothing."""
    with closing(start_executor(request.config)) as executor, open_session("sweep", request, executor) as session:
        config, terminal = session.study.config, request.terminal
        terminal.say(*session.study.data.lines())
        session.workspace.scratch.mkdir(parents=True, exist_ok=True)
        inspection = announce_plan(config, sweep_arms(config), make_scheduler(session), terminal)
        terminal.say("Layers:", *(f"  {line}" for line in inspection.layers))


def _conclude(session: Session, bench: Bench, outcomes: list[Tuned]) -> Study:
    outcome, staging = summarise(session, bench, outcomes), session.workspace.staging
    study = session.study.model_copy(update={"runs": outcome.runs, "summary": outcome.summary})
    folder.write_record(staging / folder.SUMMARY, outcome.summary)
    folder.write_best(staging / folder.BEST, study, outcome.summary.best.params)
    (staging / folder.TEST_PREDICTIONS).parent.mkdir()
    (staging / folder.TEST_PREDICTIONS).write_bytes(safetensors.numpy.save(outcome.predictions))
    return study


def _write_model_and_report(session: Session) -> None:
    write_model(session.workspace.staging, session.prepared.encoders, session.prepared.dataset.folds)
    write_report(session.workspace.staging)
