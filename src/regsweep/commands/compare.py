"""`regsweep compare`: tunes named arms on equal budgets, with the sweep's own parts."""

import hashlib
import re
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ..config import Config
from ..config.keys import lookup
from ..config.section import show
from ..core.contents import write_contents
from ..core.errors import InputError, TooFewRowsError
from ..executors.base import Executor
from ..executors.start import start_executor
from ..report.comparison import write_comparison
from ..results import folder
from ..results.integrity import verify_study
from ..results.ownership import names_written, refuse_foreign, refuse_unusable
from ..results.publishing import locate_study
from ..results.study import Provenance, Study
from ..results.workspace import make_root, open_workspace
from ..study.compare_arms import compare_arms
from ..study.compare_rows import conclude
from ..study.compare_values import join_parts
from ..study.earlier import is_deleted_by_dvc
from ..study.lifecycle import mend_files, run_study
from ..study.session import Request, open_session
from ..tracking.tracker import Tracker
from .closing import print_comparison

PARTS = "parts"
_DEFAULT_TRIALS = 24  # eight arms of these cost about as much as two sweeps


def compare(request: Request) -> Path:
    """Runs a study of all arms, or one for each value of `compare.over`; returns the folder."""
    config = request.config
    if not config.confirm.seeds:
        raise InputError("confirm.seeds=0: a comparison needs fresh seeds; use 2 or more")
    if "search.trials" in config.auto:
        config = _fix(config, "search.trials", _DEFAULT_TRIALS)
    over = config.compare.over
    configs = [config]
    if over:
        configs = [_at_value(config, over, index) for index in range(len(config.compare.values))]
    for part_config in configs:
        compare_arms(part_config)  # refuses a bad arm before any training
    with closing(start_executor(config)) as executor:
        if over:
            study, out = _run_parts(replace(request, config=config), configs, executor)
        else:
            study, out = _run_one(replace(request, config=config), executor)
    print_comparison(study, out, request)
    return out


def _at_value(config: Config, over: str, index: int) -> Config:
    for key, values in {**config.compare.along, over: config.compare.values}.items():
        config = _fix(config, key, values[index])
    return config


def _fix(config: Config, key: str, value: object) -> Config:
    auto = [name for name in config.auto if name != key]
    return config.with_values({key: value, "auto": auto, "space": config.space.without([key])})


def _run_one(request: Request, executor: Executor) -> tuple[Study, Path]:
    with open_session("compare", request, executor) as session:
        arms = compare_arms(session.study.config)
        study = run_study(session, arms, conclude, write_comparison)
    with folder.locked(session.out):
        return study, locate_study(session.out, study)


def _run_parts(request: Request, configs: list[Config], executor: Executor) -> tuple[Study, Path]:
    settings = request.config.compare
    out = Path(request.config.out).expanduser() if request.config.out else None
    if out:
        refuse_unusable(out)
        refuse_foreign(out, names_written(is_comparison=True))
    if out and (out / folder.STUDY).exists() and is_deleted_by_dvc(out):
        # DVC has deleted the result to have it made again, so the parts are not finished either.
        for path in (*out.glob(f"{PARTS}/*/{folder.SUMMARY}"), out / folder.STUDY):
            path.rename(path.with_suffix(".old"))
    parts: list[tuple[Study, Path]] = []
    for index, (config, value) in enumerate(zip(configs, settings.values, strict=True), start=1):
        request.terminal.say("", f"{settings.over}={show(value)}", style="bold")
        name = re.sub(r"[^\w.-]+", "_", f"{index}-{show(value)}")[:60]
        if out:
            config = config.with_values({"out": str(out / PARTS / name)})
        if parts and str(settings.over).startswith("data."):
            first_study, _ = parts[0]
            config = _keep_network(config, first_study.config)
        try:
            share = 1 / (len(configs) - len(parts))
            part = replace(request, config=config, time_share=share)
            parts.append(_run_one(part, executor))
        except TooFewRowsError:
            if not parts or settings.over != "data.train_size":
                raise
            request.terminal.say("Left out: the data has fewer training rows than that.")
    return _merge(parts, out, request)


def _keep_network(config: Config, first: Config) -> Config:
    """Fixes what was chosen to suit the first part's data: the network must not change with it."""
    if not config.capabilities.splits_data:
        return config
    for key in ("model.hidden", "train.batch_size"):
        if key in config.auto and key not in config.space.dimensions:
            config = _fix(config, key, lookup(first.model_dump(), key))
    return config


def _merge(
    parts: list[tuple[Study, Path]], out: Path | None, request: Request
) -> tuple[Study, Path]:
    studies = [study for study, _ in parts]
    merged = join_parts(parts)
    fingerprints = "".join(study.fingerprint for study in studies)
    identity = hashlib.sha256(fingerprints.encode()).hexdigest()[:16]
    whole = studies[0].model_copy(
        update={"fingerprint": identity, "runs": [], "comparison": merged}
    )
    out = out or Path(folder.RUNS, f"{whole.data.name}-{identity[:8]}")
    out.mkdir(parents=True, exist_ok=True)
    with open_workspace(identity, make_root()) as workspace:
        workspace.begin(extended=None)
        with folder.locked(out):
            is_published = _holds_whole(out, whole)
            provenance = folder.read_provenance(out) if is_published else None
            provenance = provenance or _describe_whole_run(parts[0][1], workspace.ledger.id)
            _stage_whole(workspace.staging, out, whole, provenance)
            if is_published:
                mend_files(workspace.staging, out, whole, request.terminal)
                workspace.remove()
        if not is_published:
            workspace.publish(out)
    if provenance:
        with closing(Tracker(request.config, whole, provenance, request.terminal.say)) as tracker:
            tracker.finish(out, request.deadline)
    return whole, out


def _holds_whole(out: Path, whole: Study) -> bool:
    try:
        verify_study(out)
        return folder.read_study(out) == whole
    except InputError:
        return False


def _describe_whole_run(first_part: Path, study_id: str) -> Provenance | None:
    first = folder.read_provenance(first_part)
    if first is None:
        return None
    seconds = round(time.time() - first.started, 1)
    return first.model_copy(update={"id": study_id, "seconds": seconds})


def _stage_whole(staged: Path, out: Path, whole: Study, provenance: Provenance | None) -> None:
    assert whole.comparison
    folder.write_record(staged / folder.SUMMARY, whole.comparison)
    folder.write_record(staged / folder.STUDY, whole, indent=None)
    write_contents(staged / folder.RECORD, of=whole.fingerprint)
    if provenance:
        folder.write_record(staged / folder.PROVENANCE, provenance)
    write_comparison(staged, out)
