"""`regsweep replay`: trains a recorded study again, and says whether the bits are the same."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from ..config import Config
from ..config.keys import flatten
from ..config.section import show
from ..config.sources import user_sources
from ..core.errors import InputError
from ..core.usercode import split_source
from ..data.description import shorten
from ..executors.start import start_executor
from ..results import folder
from ..results.identity import REGSWEEP, REGSWEEP_DECIDING, USER
from ..results.inputs import read_inputs
from ..results.integrity import verify_model, verify_study
from ..results.portable import locate_files
from ..results.runs import Run
from ..results.scores import Choice
from ..results.study import Study
from ..results.workspace import make_root
from ..study import compare_rows
from ..study.compare_arms import compare_arms
from ..study.confirm.testing import HeldOutScorer
from ..study.disk import WeightKeeper
from ..study.search.live import LiveRun, RunContext, train_to_end
from ..study.session import Request, Session, open_session
from ..study.terminal import Terminal
from ..study.tuning import arms_of, make_scheduler, tune
from . import compare, sweep

# These may differ from the record without changing what is trained.
_FREE_KEYS = (
    "auto",
    "data.dir",
    "data.path",
    "data.val_path",
    "data.test_path",
    "model.source",
    "data.source",
)


@dataclass
class Findings:
    """What did not match, and which of the conditions differ from the recorded ones."""

    mismatches: list[str] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)
    n_runs: int = 0


def replay(
    out: Path,
    terminal: Terminal,
    values: Mapping[str, Any],
    trial: int | None,
    whole: bool,
    name: str = "",
) -> bool:
    """Retrains the winner, one trial or the whole study, and returns whether all of it matched.

    Args:
        name: What to call the study, if `out` is only a temporary copy.
    """
    recorded = folder.read_study(out)
    if not recorded.runs:
        parts = sorted(path.parent for path in out.glob(f"{compare.PARTS}/*/{folder.SUMMARY}"))
        if not parts or trial is not None:
            raise InputError(
                f"{out} joins one study for each value of {recorded.config.compare.over}; "
                "replay one of those"
            )
        matches = [replay(part, terminal, values, trial=None, whole=whole) for part in parts]
        return all(matches)
    runs = _select(recorded, trial)
    request = Request(_config_for(recorded, out, values), terminal)
    scope = "the whole study" if whole else f"trial {runs[0].trial}"
    terminal.say(f"Replaying {scope} of {name or out}")
    with (
        TemporaryDirectory(dir=make_root()) as root,
        closing(start_executor(request.config)) as executor,
        open_session(recorded.command, request, executor, Path(root)) as session,
    ):
        session.workspace.begin(extended=None)
        findings = Findings(
            mismatches=list(_check_files(out, recorded, Path(root))),
            causes=list(_find_causes(out, recorded, session)),
        )
        if session.study.data.digest != recorded.data.digest:
            findings.mismatches.append(
                "nothing was trained, since the data does not have the recorded digest"
            )
        elif whole:
            _replay_study(recorded, session, findings)
        else:
            _replay_runs(recorded, runs, session, findings, with_test=trial is None)
    _report(findings, terminal)
    return not findings.mismatches


def _select(study: Study, trial: int | None) -> list[Run]:
    if trial is not None:
        found = [run for run in study.runs if run.kind == "trial" and run.trial == trial]
        if not found:
            raise InputError(f"--trial {trial}: there is no such trial; {folder.TRIALS} lists them")
        return found
    names = {name for choice in _winners(study) for name in choice.runs}
    if study.summary:
        names.update(study.summary.exported.runs)
    numbers = {run.trial for run in study.runs if run.name in names}
    trials = [run for run in study.runs if run.kind == "trial" and run.trial in numbers]
    return trials + [run for run in study.runs if run.name in names and run.kind != "trial"]


def _winners(study: Study) -> list[Choice]:
    if study.summary:
        return [study.summary.best]
    assert study.comparison
    return [row.best for row in study.comparison.rows if row.best and not row.of]


def _config_for(study: Study, out: Path, values: Mapping[str, Any]) -> Config:
    config = study.config
    provenance = folder.read_provenance(out)
    paths = locate_files(flatten(config.model_dump()), provenance) if provenance else {}
    for key, source in user_sources(config).items():
        if not split_source(paths.get(key, source))[0].exists():
            is_laid_out = split_source(str(out / folder.CODE / source))[0].exists()
            paths[key] = str(out / folder.CODE / (source if is_laid_out else Path(source).name))
    # What was chosen for the data stays as it was chosen, whatever this release would choose.
    still_auto = {"train.base_lr"}
    if not config.capabilities.splits_data:
        still_auto.add("train.batch_size")
    auto = [key for key in config.auto if key in still_auto]
    named = {"executor.name" if key == "executor" else key: value for key, value in values.items()}
    return config.with_values(paths | {"auto": auto} | named)


def _check_files(out: Path, study: Study, scratch: Path) -> Iterator[str]:
    """Holds the folder's other files against its study.json, so that any edit shows."""
    folder.write_tables(scratch, study)
    if folder.read_format(out) < 3:
        _write_earlier_best(scratch / folder.BEST, study)
    for name in (folder.SUMMARY, folder.TRIALS, folder.BEST):
        if (scratch / name).exists() and not folder.agrees_with(out / name, scratch / name):
            prefix = "config: " if name == folder.BEST else ""
            yield f"{prefix}{name} is missing or is not what the study recorded"
    try:
        verify_study(out)
    except InputError as error:
        yield f"the stored weights or records: {error}"
    try:
        if (out / folder.MODEL).exists():  # a study that was fetched from MLflow has none
            verify_model(out)
    except InputError as error:
        yield f"the exported model: {error}"


def _write_earlier_best(path: Path, study: Study) -> None:
    """Writes all that best.yaml held in formats 1 and 2: every setting of a sweep's winner."""
    if study.summary is None:
        return
    config = study.config
    params = study.summary.best.params
    tree = config.with_values(params).model_dump(mode="json")
    is_open = "train.batch_size" in config.auto and "train.batch_size" not in params
    if is_open and not config.capabilities.splits_data:
        tree["train"]["batch_size"] = "auto"
    path.write_text(yaml.safe_dump(tree))


def _find_causes(out: Path, recorded: Study, session: Session) -> Iterator[str]:
    now = session.study
    provenance = folder.read_provenance(out)
    if now.data.digest != recorded.data.digest:
        cause = f"data: its digest was {recorded.data.digest[:12]}, and is {now.data.digest[:12]}"
        if now.code[REGSWEEP_DECIDING] != recorded.code.get(REGSWEEP_DECIDING):
            cause += "; either it has changed, or this regsweep reads or hashes it differently"
        yield cause
    if now.code[REGSWEEP] != recorded.code[REGSWEEP]:
        is_idle = now.code[REGSWEEP_DECIDING] == recorded.code.get(REGSWEEP_DECIDING)
        note = ", though in nothing that decides a result" if is_idle else ""
        yield f"code: the source of regsweep has changed{note}"
    if now.code.get(USER) != recorded.code.get(USER):
        yield "code: your model or data files have changed"
    inputs = read_inputs(out)
    changed = inputs.list_changed_files() if inputs else []
    if changed:
        yield f"files that your code reads have changed or gone: {shorten(changed, 5)}"
    settings = flatten(recorded.config.model_dump(mode="json"))
    binding = {key: value for key, value in settings.items() if key not in _FREE_KEYS}
    yield from _changes("config", binding, flatten(now.config.model_dump(mode="json")))
    if provenance:
        this_run = session.describe_run()
        yield from _changes("library versions", provenance.versions, this_run.versions)
        hardware = dict.fromkeys(this_run.hardware) | provenance.hardware
        yield from _changes("hardware", hardware, this_run.hardware)


def _changes(what: str, then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    for key, value in then.items():
        if now.get(key) != value:
            yield f"{what}: {key} was {show(value)}, and is {show(now.get(key))}"


def _replay_study(recorded: Study, session: Session, findings: Findings) -> None:
    config = session.study.config
    record = recorded.summary or recorded.comparison
    assert record
    arms = compare_arms(config) if recorded.comparison else arms_of(session)
    keeper = WeightKeeper(session.workspace.members, config, session.study.objective)
    with tune(session, arms, keeper.update, recorded) as (context, outcomes):
        conclude = compare_rows.conclude if recorded.comparison else sweep.conclude
        study = conclude(session, context, outcomes)
    again = {run.name: run for run in study.runs}
    for run in recorded.runs:
        _compare_runs(run, again.get(run.name), findings)
    fresh = study.summary or study.comparison
    assert fresh
    # An earlier format lacks some keys, whose defaults are no part of what it recorded.
    if not folder.agrees(record.model_dump(exclude_unset=True), fresh.model_dump()):
        findings.mismatches.append(f"{folder.SUMMARY} comes out differently")


def _replay_runs(
    recorded: Study, runs: list[Run], session: Session, findings: Findings, with_test: bool
) -> None:
    n_epochs = sum(run.epochs for run in runs)
    epochs = {}
    with session.request.terminal.waiting(f"training {n_epochs} epochs again") as reword:

        def count(run: Run) -> None:
            epochs[run.name] = run.epochs
            reword(f"trained {sum(epochs.values())} of {n_epochs} epochs again")

        context = RunContext(session.study.config, make_scheduler(session), count)
        again = _train_again(runs, context)
    for run, retrained in zip(runs, again, strict=True):
        _compare_runs(run, retrained, findings)
    if with_test and not findings.mismatches:
        rows = session.kind.open_test_rows(context.scheduler, session.workspace.scratch)
        scorer = HeldOutScorer(context, rows)
        for choice in _winners(recorded):
            tested = scorer.test([run for run in runs if run.name in choice.runs])
            if not folder.agrees(choice.test, tested.scores):
                findings.mismatches.append(f"the test scores of trial {choice.trial} differ")


def _train_again(runs: list[Run], context: RunContext) -> list[Run]:
    if runs[0].state != "pruned":
        return context.scheduler.run([train_to_end(runs, context)])[0]
    live = LiveRun(runs[0], context)
    context.scheduler.run([live.train_until(runs[0].epochs)])
    return [live.measure(runs[0].epochs).model_copy(update={"state": "pruned"})]


def _compare_runs(recorded: Run, again: Run | None, findings: Findings) -> None:
    findings.n_runs += 1
    if again is None or not folder.agrees(recorded.params, again.params):
        findings.mismatches.append(
            f"{recorded.name}: the search did not come to this setting again"
        )
    elif (again.state, again.value, again.val) != (recorded.state, recorded.value, recorded.val):
        findings.mismatches.append(
            f"{recorded.name}: its scores differ; it was {recorded.state} at {recorded.value}, "
            f"and is {again.state} at {again.value}"
        )
    elif again.weights != recorded.weights:
        findings.mismatches.append(f"{recorded.name}: its weights differ")


def _report(findings: Findings, terminal: Terminal) -> None:
    if findings.mismatches:
        terminal.say(f"MISMATCH, in {len(findings.mismatches)} places", style="bold")
        terminal.say(*(f"  {line}" for line in findings.mismatches[:8]))
    else:
        terminal.say(
            f"MATCH: the scores and weights of {findings.n_runs} runs are the same, bit for bit",
            style="bold",
        )
    if findings.causes:
        terminal.say("These differ from the record:", *(f"  {line}" for line in findings.causes))
    elif findings.mismatches:
        terminal.say(
            "The data, code, config, library versions and hardware are as recorded, "
            "as far as it tells."
        )
