"""Writes a study's `model/` folder. Equal studies give equal bytes."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..config.member import Member
from ..core.files import absolute, link_or_copy
from ..core.usercode import name_copy_of_argument
from ..data.dataset import Fold
from ..data.encode.base import Encoder
from ..results import folder
from ..results.integrity import exported_runs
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
        link_or_copy(store.state_path(member.key, store.progress(member.key)), data / weights)
        entry = member.model_dump(mode="json")
        settings = entry["setting"]["model"]
        settings["args"] = _point_to_copies(settings["args"], out / folder.CODE)
        networks.setdefault(member.fold, []).append({"member": entry, "weights": weights})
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
        litter = shutil.ignore_patterns("__pycache__")
        shutil.copytree(
            out / folder.CODE, data / USER_CODE, ignore=litter, copy_function=link_or_copy
        )
    bundle = write_bundle(gather_sources(), model / CODE)
    write_mlmodel(model, bundle, list_requirements(data / USER_CODE), study)


def _exported_members(study: Study) -> list[Member]:
    assert study.summary is not None
    members = []
    for run in exported_runs(study):
        members += members_of(run, study.config, study.data.n_folds)
    return members[: study.summary.exported.n_networks]


def _point_to_copies(value: Any, code: Path) -> Any:
    """Returns arguments with each path of a copied file replaced by the path of its copy."""
    if isinstance(value, dict):
        return {key: _point_to_copies(item, code) for key, item in value.items()}
    if isinstance(value, list):
        return [_point_to_copies(item, code) for item in value]
    if isinstance(value, str) and value.startswith(("/", "~", "..")):
        copy = name_copy_of_argument(absolute(value))
        if copy != "." and os.path.exists(code / copy):  # noqa: PTH110 (any text)
            return copy
    return value


def _describe_fold(encoder: Encoder, fold: Fold) -> dict[str, Any]:
    return {
        "encoder": encoder.to_json(),
        "target_mean": fold.target_mean,
        "target_scale": fold.target_scale,
    }
