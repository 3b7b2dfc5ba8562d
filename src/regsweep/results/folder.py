"""Reads and writes a results folder."""

import csv
import io
import json
import shutil
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from ..config.keys import lookup
from ..config.section import show
from ..core.errors import InputError
from ..core.files import write_atomically
from ..core.record import Record
from .members import MemberStore
from .migrations import migrate
from .study import FORMAT, Provenance, Study

SUMMARY = "summary.json"
TRIALS = "trials.csv"
BEST = "best.yaml"
REPORT = "report.html"
MODEL = "model"
PROVENANCE = "run.json"
JOURNAL = "optuna.log"
EARLIER = "earlier"
STUDY = "study/study.json"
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
_ALL_NAMES = (SUMMARY, TRIALS, BEST, REPORT, MODEL, PROVENANCE, JOURNAL, *COMPARISON_FILES)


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


def write_trials(path: Path, study: Study) -> None:
    trials = [run for run in study.runs if run.kind == "trial"]
    keys = sorted({key for trial in trials for key in trial.params})
    rows: list[list[Any]] = [["trial", "arm", "state", "epochs", "value", *keys]]
    for trial in trials:
        tree = study.config.with_values(trial.params).model_dump(include={"model", "reg", "train"})
        values = [
            trial.params[key] if key in trial.params else _lookup_or_blank(tree, key)
            for key in keys
        ]
        rows.append([trial.trial, trial.arm, trial.state, trial.epochs, trial.value, *values])
    write_csv(path, rows)


def _lookup_or_blank(tree: dict[str, Any], key: str) -> Any:
    try:
        return lookup(tree, key)
    except (KeyError, TypeError):  # one layer's p, in an arm that has one p for all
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
    config = study.config
    has_loaders = not config.capabilities.splits_data
    sections = {"seed", "metric", "data", "model", "reg", "train"}
    if has_loaders:
        sections.add("lightning")
    tree = config.with_values(params).model_dump(mode="json", include=sections)
    if has_loaders and "train.batch_size" in config.auto and "train.batch_size" not in params:
        tree["train"]["batch_size"] = "auto"  # the data module's own
    header = f"# Retrain with: regsweep train --config {BEST}\n"
    write_atomically(path, header + yaml.safe_dump(tree, sort_keys=False, allow_unicode=True))


def agrees(stored: Any, fresh: Any) -> bool:
    """Says whether a record holds all that a stored one does. A later release may add keys."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        return all(key in fresh and agrees(value, fresh[key]) for key, value in stored.items())
    if isinstance(stored, list | tuple) and isinstance(fresh, list | tuple):
        return len(stored) == len(fresh) and all(map(agrees, stored, fresh))
    return bool(stored == fresh)


def agrees_with(stored: Path, fresh: Path) -> bool:
    """Is `agrees` for two of a results folder's files."""
    readers: dict[str, Any] = {
        ".json": json.loads,
        ".yaml": yaml.safe_load,
        ".csv": bytes.splitlines,
    }
    read = readers[stored.suffix]
    try:
        return agrees(read(stored.read_bytes()), read(fresh.read_bytes()))
    except (OSError, ValueError, yaml.YAMLError):
        return False


def publish(staged: Path, out: Path) -> Path | None:
    """Moves finished files into `out`, and returns where any of the same names were set aside.

    summary.json leaves first and arrives last, so a folder that has one is whole.
    """
    names = sorted((path.name for path in staged.iterdir()), key=lambda name: name != SUMMARY)
    out.mkdir(parents=True, exist_ok=True)
    leaving = list(names)
    if (out / STUDY).exists():  # an earlier study leaves whole
        leaving += [name for name in _ALL_NAMES if name not in names]
    clashes = [name for name in leaving if (out / name).exists() or (out / name).is_symlink()]
    earlier = None
    if clashes:
        earlier = _make_earlier_folder(out)
        for name in clashes:
            (out / name).rename(earlier / name)
    for name in reversed(names):
        shutil.move(staged / name, out / name)
    return earlier


def _make_earlier_folder(out: Path) -> Path:
    number = 1
    while (out / EARLIER / str(number)).exists():
        number += 1
    earlier = out / EARLIER / str(number)
    earlier.mkdir(parents=True)
    return earlier
