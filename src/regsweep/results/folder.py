"""Reads and writes a results folder."""

import csv
import fcntl
import io
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock
from pydantic import ValidationError

from ..config.keys import lookup
from ..config.section import show
from ..config.yaml_size import read_bounded
from ..core.errors import InputError
from ..core.files import write_atomically
from ..core.record import Record
from ..trainers.lightning.recorded import true_settings
from .members import MemberStore
from .migrations import migrate
from .runs import Run, rank_key
from .study import FORMAT, Provenance, Study

SUMMARY = "summary.json"
TRIALS = "trials.csv"
BEST = "best.yaml"
REPORT = "report.html"
MODEL = "model"
PROVENANCE = "run.json"
JOURNAL = "optuna.log"
EARLIER = "earlier"
RUNS = "runs"  # where results folders go by default
RECORD = "study"
STUDY = "study/study.json"
INPUTS = "study/inputs.json"
MEMBERS = "study/members"
CODE = "study/code"
# The test targets as `y`, and the winner's and the exported networks' mean predictions as `best`
# and `exported`.
TEST_PREDICTIONS = "study/test.safetensors"
# Of a comparison. It has the two pictures only where there is something to draw.
METRICS = "metrics.json"
TUNING = "tuning.svg"
FEATURES = "features.svg"
COMPARISON_FILES = (
    *(f"comparison.{ending}" for ending in ("csv", "md", "tex", "svg")),
    METRICS,
    TUNING,
    FEATURES,
)
_COMMON_NAMES = (SUMMARY, TRIALS, BEST, REPORT, PROVENANCE, JOURNAL, RECORD)
SWEEP_NAMES = (*_COMMON_NAMES, MODEL)
COMPARISON_NAMES = (*_COMMON_NAMES, *COMPARISON_FILES)


def read_study(out: Path) -> Study:
    if not (out / STUDY).is_file():
        raise InputError(f"{out} holds no finished study: it has no {STUDY}")
    try:
        tree = json.loads((out / STUDY).read_bytes())
        if tree["format"] > FORMAT:
            raise InputError(
                f"{out} has format {tree['format']}, and this regsweep reads up to {FORMAT}; "
                "upgrade it"
            )
        return Study.model_validate(migrate(tree))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{out / STUDY} is damaged: {str(error).splitlines()[0]}") from None


def find_study(out: Path) -> Study | None:
    """Returns the study that a folder holds, or None if it holds none that can be read."""
    try:
        return read_study(out)
    except (InputError, OSError):
        return None


def read_format(out: Path) -> int:
    """Returns the format in which a readable study was stored."""
    return int(json.loads((out / STUDY).read_bytes())["format"])


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Keeps other processes from publishing into a folder. It cannot be nested."""
    with ExitStack() as stack:
        descriptor = os.open(out, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError:  # NFS locks only files that are open for writing
            if os.access(out, os.W_OK):
                stack.enter_context(FileLock(out / ".regsweep.lock"))
        yield


def read_provenance(out: Path) -> Provenance | None:
    """Returns None if run.json is gone, as after `dvc pull`, or is somebody else's file."""
    try:
        return Provenance.model_validate_json((out / PROVENANCE).read_bytes())
    except (OSError, ValidationError):
        return None


def open_members(out: Path) -> MemberStore:
    return MemberStore(out / MEMBERS)


def write_record(path: Path, record: Record, indent: int | None = 2) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, record.model_dump_json(indent=indent) + "\n")


def write_tables(out: Path, study: Study) -> None:
    """Writes the files that restate a study's record: its summary, trials and best settings."""
    record = study.summary or study.comparison
    assert record
    write_record(out / SUMMARY, record)
    write_trials(out / TRIALS, study)
    if study.summary:
        write_best(out / BEST, study, study.summary.exported.params)


def write_trials(path: Path, study: Study) -> None:
    trials = [run for run in study.runs if run.kind == "trial"]
    keys = sorted({key for trial in trials for key in trial.params})
    ranked = sorted(trials, key=lambda trial: rank_key(trial, study.objective))
    ranks = {trial.name: rank for rank, trial in enumerate(ranked, start=1)}
    chosen = _list_chosen_trials(study)
    rows: list[list[Any]] = [["trial", "arm", "state", "epochs", "value", *keys, "rank", "chosen"]]
    for trial in trials:
        outcome = [trial.trial, trial.arm, trial.state, trial.epochs, trial.value]
        values = _list_values(trial, keys, study)
        rows.append([*outcome, *values, ranks[trial.name], trial.trial in chosen])
    write_csv(path, rows)


def _list_chosen_trials(study: Study) -> set[int]:
    if study.summary:
        return {run.trial for run in study.runs if run.name in study.summary.exported.runs}
    rows = study.comparison.rows if study.comparison else []
    return {row.best.trial for row in rows if row.best}


def _list_values(trial: Run, keys: list[str], study: Study) -> list[Any]:
    config = study.config.with_values(trial.params)
    tree = config.model_dump(include={"model", "reg", "train", "data", "lightning"})
    return [trial.params.get(key, _lookup_or_blank(tree, key)) for key in keys]


def _lookup_or_blank(tree: dict[str, Any], key: str) -> Any:
    try:
        return lookup(tree, key)
    except (LookupError, TypeError):  # one layer's p, in an arm that has one p for all
        return None


def write_csv(path: Path, rows: list[list[Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow([as_cell(value) for value in row])
    write_atomically(path, text.getvalue())


def as_cell(value: Any) -> str:
    """Spells a value for a CSV file, in such a way that no spreadsheet takes text for a formula."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return "" if value is None else show(value)


def write_best(path: Path, study: Study, params: dict[str, Any]) -> None:
    from ..config.interpolation import escape  # it imports Hydra, which reading a study need not

    config = study.config
    if config.capabilities.splits_data:
        sections = {"seed", "metric", "data", "model", "reg", "train"}
        tree = config.with_values(params).model_dump(mode="json", include=sections)
    else:
        used = next((run.used for run in study.runs if run.params == params and run.used), {})
        tree = true_settings(config, params, used)
    header = f"# Retrain with: regsweep train --config {BEST}\n"
    write_atomically(
        path, header + yaml.safe_dump(escape(tree), sort_keys=False, allow_unicode=True)
    )


def agrees(stored: Any, fresh: Any) -> bool:
    """Says whether a record holds all that a stored one does. A later release may add keys."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        return all(key in fresh and agrees(value, fresh[key]) for key, value in stored.items())
    if isinstance(stored, list | tuple) and isinstance(fresh, list | tuple):
        return len(stored) == len(fresh) and all(map(agrees, stored, fresh))
    return bool(stored == fresh)


def agrees_with(stored: Path, fresh: Path) -> bool:
    """Is `agrees` for two of a results folder's files."""
    readers: dict[str, Any] = {".json": json.loads, ".yaml": yaml.safe_load, ".csv": _read_rows}
    read = readers[stored.suffix]
    try:
        content = read_bounded(stored) if stored.suffix == ".yaml" else stored.read_bytes()
        return agrees(read(content), read(fresh.read_bytes()))
    except (InputError, OSError, ValueError, yaml.YAMLError, csv.Error):
        return False


def _read_rows(content: bytes) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(content.decode())))
