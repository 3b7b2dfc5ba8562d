"""Writes a study's `model/` folder. Equal studies give equal bytes."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..config.member import Member
from ..data.dataset import Fold
from ..data.encode.base import Encoder
from ..results import folder
from ..results.runs import members_of
from ..results.study import Study
from .bundle import gather_sources, list_requirements, write_bundle
from .layout import CODE, DATA, RECORD, USER_CODE, WEIGHTS
from .mlmodel import write_mlmodel

# What `regsweep predict` inherits. `skip_rows` is not: in a file without the same title, it would
# skip rows unseen.
INHERITED_KEYS = ("header", "separator", "sheet", "max_gb")


def write_model(out: Path, encoders: Sequence[Encoder], folds: Sequence[Fold]) -> None:
    """Exports the networks that the summary names, from a folder that has its study's records."""
    study = folder.read_study(out)
    store = folder.open_members(out)
    model = out / folder.MODEL
    data = model / DATA
    (data / WEIGHTS).mkdir(parents=True)
    networks: dict[int, list[dict[str, Any]]] = {}
    for number, member in enumerate(_exported_members(study)):
        weights = f"{WEIGHTS}/{number}.safetensors"
        shutil.copyfile(store.state_path(member.key, store.progress(member.key)), data / weights)
        networks.setdefault(member.fold, []).append(
            {"member": member.model_dump(mode="json"), "weights": weights}
        )
    record = {
        "task": study.data.task,
        "classes": study.data.classes,
        "description": study.data.model_dump(
            include={"target", "columns", "file_columns", "input_shape"}
        ),
        "reading": {f"data.{key}": getattr(study.config.data, key) for key in INHERITED_KEYS},
        "folds": [
            _describe_fold(encoders[fold], folds[fold]) | {"networks": entries}
            for fold, entries in networks.items()
        ],
    }
    (data / RECORD).write_text(json.dumps(record) + "\n")
    if (out / folder.CODE).is_dir():
        shutil.copytree(
            out / folder.CODE, data / USER_CODE, ignore=shutil.ignore_patterns("__pycache__")
        )
    bundle = write_bundle(gather_sources(), model / CODE)
    write_mlmodel(model, bundle, list_requirements(data / USER_CODE), study)


def _exported_members(study: Study) -> list[Member]:
    assert study.summary is not None
    exported = study.summary.exported
    runs = {run.name: run for run in study.runs}
    members = []
    for name in exported.runs:
        members += members_of(runs[name], study.config, study.data.n_folds)
    return members if exported.kind == "ensemble" else members[:1]


def _describe_fold(encoder: Encoder, fold: Fold) -> dict[str, Any]:
    return {
        "encoder": encoder.to_json(),
        "target_mean": fold.target_mean,
        "target_scale": fold.target_scale,
    }
