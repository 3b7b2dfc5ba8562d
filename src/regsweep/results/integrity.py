"""Checks stored weights and models against their hashes, before they are used or published."""

import hashlib
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import safetensors.numpy

from ..core.contents import CONTENTS, check_contents, damage_error, has_digest
from ..core.errors import InputError
from ..core.files import digest_file
from . import folder
from .runs import Run
from .study import Study

_FIRST_FORMAT_WITH_CONTENTS = 3


def verify_model(out: Path, only: Sequence[str] = ()) -> None:
    """Refuses a results folder whose model is damaged, or is not the model of its study.

    Args:
        only: The model's subfolders to check, if not all its files matter.
    """
    study = folder.read_study(out)
    model = out / folder.MODEL
    if study.summary is None:
        return
    if not _has_contents(out):
        _verify_model_without_contents(out, study)
    elif check_contents(model, only).of != name_model(study):
        raise InputError(
            f"{model} is not the model of {out / folder.STUDY}; "
            "run the sweep's command again, which rebuilds it"
        )


def verify_study(out: Path) -> None:
    """Refuses a results folder whose `study/` has lost or changed a file."""
    if _has_contents(out):
        check_contents(out / folder.RECORD)
        return
    study = folder.read_study(out)
    chosen = study.chosen_runs()
    for run in study.runs:
        if run.name in chosen:
            for key in run.members:
                _read_state(out, key)


def name_model(study: Study) -> str:
    """Returns a hash of what a study exports: which weights, behind which data's encoders."""
    assert study.summary
    weights = [digest for run in exported_runs(study) for digest in run.weights]
    parts = [study.data.digest, *weights[: study.summary.exported.n_networks]]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def exported_runs(study: Study) -> list[Run]:
    assert study.summary
    runs = {run.name: run for run in study.runs}
    return [runs[name] for name in study.summary.exported.runs]


def _has_contents(out: Path) -> bool:
    if (out / folder.RECORD / CONTENTS).exists():
        return True
    folder.read_study(out)  # it names the damage, if the format cannot be read
    return folder.read_format(out) >= _FIRST_FORMAT_WITH_CONTENTS


def _verify_model_without_contents(out: Path, study: Study) -> None:
    """Checks a model of format 1 or 2. Its study has hashes of the weights, and the user's code."""
    assert study.summary
    model = out / folder.MODEL
    runs = exported_runs(study)
    if not study.config.capabilities.predicts:
        (checkpoint,) = safetensors.numpy.load(_read_state(out, runs[0].members[0])).values()
        expected = {"model.ckpt": hashlib.sha256(checkpoint.data).hexdigest()}
    else:
        _verify_bundle(model)
        digests = [digest for run in runs for digest in run.weights]
        expected = {
            f"data/weights/{number}.safetensors": digest
            for number, digest in enumerate(digests[: study.summary.exported.n_networks])
        }
        for path in (out / folder.CODE).rglob("*.py"):
            name = f"data/own/{path.relative_to(out / folder.CODE)}"
            expected[name] = digest_file(path)
    for name, digest in expected.items():
        if not has_digest(model / name, digest):
            raise damage_error(model / name)


def _verify_bundle(model: Path) -> None:
    for name in ("MLmodel", "data/model.json"):
        path = model / name
        content = path.read_bytes() if path.is_file() else b""
        if not content.endswith(b"\n") or b"\0" in content:
            raise damage_error(path)
    bundle = next(model.glob("code/*.zip"), model / "code")
    try:
        with zipfile.ZipFile(bundle) as archive:
            is_whole = archive.testzip() is None
    except (OSError, zipfile.BadZipFile):
        is_whole = False
    if not is_whole:
        raise damage_error(bundle)


def _read_state(out: Path, key: str) -> bytes:
    members = folder.open_members(out)
    progress = members.progress(key)
    path = members.state_path(key, progress)
    state = path.read_bytes() if path.is_file() else None
    if state is None or zlib.crc32(state) != progress.checksum:
        raise damage_error(path)
    return state
