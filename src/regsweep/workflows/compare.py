"""`regsweep compare`: tunes named arms on equal budgets, with the sweep's own parts."""

import hashlib
import re
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..config import OFF, Config
from ..config.compare import ArmConfig
from ..config.compose import check_space
from ..config.keys import lookup
from ..config.section import show
from ..config.space import Range, Space
from ..confirm.probes import probe_weights
from ..confirm.testing import Examiner, Tested
from ..errors import InputError
from ..executors.base import Executor
from ..executors.start import start_executor
from ..report.comparison import comparison_lines, write_comparison
from ..results import folder
from ..results.comparison import Comparison, Row
from ..results.study import Study
from ..results.workspace import finished_study, make_root, open_workspace
from ..search.arms import Arm, make_arm, without_regularisers
from ..search.live import Bench
from ..tracking.tracker import Tracker
from .closing import print_whereabouts
from .lifecycle import run_study
from .session import Request, Session, open_session
from .summarise import describe_choice
from .tuning import Tuned, all_runs, open_examiner

PARTS = "parts"
_DEFAULT_TRIALS = 24  # eight arms of these cost about as much as two sweeps


def compare(request: Request) -> Path:
    """Runs a study of all arms, or one for each value of `compare.over`, and returns the folder with the table."""
    config = request.config
    if not config.confirm.seeds:
        raise InputError("confirm.seeds=0: a comparison needs fresh seeds; use 2 or more")
    if "search.trials" in config.auto:
        config = _fix(config, "search.trials", _DEFAULT_TRIALS)
    over = config.compare.over
    configs = [_fix(config, over, value) for value in config.compare.values] if over else [config]
    for own in configs:
        compare_arms(own)  # refuses a bad arm before any training
    with closing(start_executor(config)) as executor:
        if over:
            study, out = _run_parts(replace(request, config=config), configs, executor)
        else:
            study, out = _run_one(replace(request, config=config), executor)
    assert study.comparison
    request.terminal.say("", *comparison_lines(study.comparison))
    print_whereabouts(out, request)
    return out


def compare_arms(config: Config) -> list[Arm]:
    return [_make_arm(arm, config) for arm in config.compare.chosen_arms]


def _make_arm(arm: ArmConfig, config: Config) -> Arm:
    space, fixed = without_regularisers(config.space)
    uses = tuple(f"{key}." for key in arm.uses)
    used = {key: dimension for key, dimension in config.space.dimensions.items() if f"{key}.".startswith(uses)}
    # An arm that stands for one regulariser may not switch it off.
    used |= {key: dim.model_copy(update={"or_off": False}) for key, dim in used.items() if isinstance(dim, Range)}
    fixed = {key: value for key, value in fixed.items() if not f"{key}.".startswith(uses)} | arm.set
    for key in arm.set:
        if not key.startswith(("model.", "reg.", "train.")):
            raise InputError(
                f"arm {arm.name} sets {key}; arms share all but model.*, reg.* and train.*: use compare.over"
            )
    space = Space(dimensions=space.dimensions | used, recipes=space.recipes).without(list(arm.set))
    tree = config.with_values(fixed).model_dump(include={"reg"})
    for key in arm.uses:
        is_searched = any(f"{name}.".startswith(f"{key}.") for name in used)
        is_set = any(f"{name}.".startswith(f"{key}.") and lookup(tree, name) != OFF[name] for name in OFF)
        if not (is_searched or is_set or f"{config.compare.over}.".startswith(f"{key}.")):
            raise InputError(f"arm {arm.name} uses {key}, which is neither in the space nor set; see compare.only")
    check_space(config.with_values(fixed | {"space": space}))
    return make_arm(arm.name, space, fixed, config.search.trials, config.search.sampler)


def _fix(config: Config, key: str, value: object) -> Config:
    auto = [name for name in config.auto if name != key]
    return config.with_values({key: value, "auto": auto, "space": config.space.without([key])})


def _run_one(request: Request, executor: Executor) -> tuple[Study, Path]:
    with open_session("compare", request, executor) as session:
        arms = compare_arms(session.study.config)
        study = run_study(session, arms, conclude, lambda session, _: write_comparison(session.workspace.staging))
    return study, session.out


def _run_parts(request: Request, configs: list[Config], executor: Executor) -> tuple[Study, Path]:
    settings, out = request.config.compare, request.config.out and Path(request.config.out).expanduser()
    if out and (out / folder.STUDY).exists() and not (out / folder.SUMMARY).exists():
        # DVC has deleted the result in order to have it made again, so the parts no longer count as finished.
        for path in (*out.glob(f"{PARTS}/*/{folder.SUMMARY}"), out / folder.STUDY):
            path.rename(path.with_suffix(".old"))
    parts: list[tuple[Study, Path]] = []
    for index, (config, value) in enumerate(zip(configs, settings.values, strict=True), start=1):
        request.terminal.say("", f"{settings.over}={show(value)}", style="bold")
        name = re.sub(r"[^\w.-]+", "_", f"{index}-{show(value)}")[:60]
        own = config.with_values({"out": str(out / PARTS / name)}) if out else config
        if parts and str(settings.over).startswith("data."):  # the network must not change along with the data
            first = parts[0][0].config.model_dump()
            for key in {"model.hidden", "train.batch_size"} & set(own.auto) - own.space.dimensions.keys():
                own = own if own.data.name == "own" else _fix(own, key, lookup(first, key))
        parts.append(_run_one(replace(request, config=own), executor))
    return _merge(parts, out or None, request)


def _merge(parts: list[tuple[Study, Path]], out: Path | None, request: Request) -> tuple[Study, Path]:
    studies = [study for study, _ in parts]
    comparisons = [study.comparison for study in studies if study.comparison]
    merged = comparisons[0].model_copy(update={"rows": [row for part in comparisons for row in part.rows]})
    identity = hashlib.sha256("".join(study.fingerprint for study in studies).encode()).hexdigest()[:16]
    whole = studies[0].model_copy(update={"fingerprint": identity, "runs": [], "comparison": merged})
    out = out or Path("runs", f"{whole.data.name}-{identity[:8]}")
    if finished_study(out, identity) != whole:
        with open_workspace(identity, make_root()) as workspace:
            workspace.begin(extended=None)
            folder.write_record(workspace.staging / folder.SUMMARY, merged)
            folder.write_record(workspace.staging / folder.STUDY, whole, indent=None)
            if first := folder.read_provenance(parts[0][1]):
                whole_run = {"id": workspace.ledger.id, "seconds": round(time.time() - first.started, 1)}
                folder.write_record(workspace.staging / folder.PROVENANCE, first.model_copy(update=whole_run))
            write_comparison(workspace.staging)
            workspace.publish(out)
    if provenance := folder.read_provenance(out):
        with closing(Tracker(request.config, whole, provenance, request.terminal.say)) as tracker:
            tracker.finish(out)
    return whole, out


def conclude(session: Session, bench: Bench, outcomes: list[Tuned]) -> Study:
    config, objective = session.study.config, session.study.objective
    outcomes[0].require_best()
    over, examiner = config.compare.over, open_examiner(session, bench)
    n_differences = max(1, len(outcomes) - 1) * max(1, len(config.compare.values))
    level = 1 - 0.05 / n_differences
    tests = [examiner.test(tuned.best.runs) if tuned.best else None for tuned in outcomes]
    rows = [_make_row(tuned, tested, examiner, bench) for tuned, tested in zip(outcomes, tests, strict=True)]
    for index, tested in enumerate(tests):
        changes = {"at": lookup(config.model_dump(mode="json"), over) if over else None}
        if index and tested and tests[0]:
            difference = examiner.difference(tested.terms, tests[0].terms, level)
            changes |= {"difference": difference, "verdict": difference.verdict(objective)}
        rows[index] = rows[index].model_copy(update=changes)
    comparison = Comparison(
        metric=objective.name,
        higher_is_better=objective.higher_is_better,
        reference=outcomes[0].arm.name,
        over=over,
        level=level,
        rows=rows,
        stopped_at=session.workspace.ledger.stopped_at,
    )
    folder.write_record(session.workspace.staging / folder.SUMMARY, comparison)
    return session.study.model_copy(update={"runs": all_runs(outcomes), "comparison": comparison})


def _make_row(tuned: Tuned, tested: Tested | None, examiner: Examiner, bench: Bench) -> Row:
    if tuned.best is None or tested is None:
        return Row(arm=tuned.arm.name, n_trials=len(tuned.trials))
    choice, interval = describe_choice(tuned.best, tested), examiner.difference(tested.terms, 0.0)
    ensemble = {"ensemble": tested.ensemble.scores[bench.scheduler.objective.name]} if tested.ensemble else {}
    return Row(
        arm=tuned.arm.name,
        n_trials=len(tuned.trials),
        best=choice,
        n=len(choice.runs),
        mean=interval.mean,
        spread=float(np.std(choice.test_by_seed, ddof=1)),
        low=interval.low,
        high=interval.high,
        probes=ensemble | probe_weights(tuned.best.runs, bench),
    )
