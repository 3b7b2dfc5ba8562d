"""How to reproduce a study, and the line that introduces it."""

from datetime import UTC, datetime

from ..results import folder
from ..results.study import Provenance, Study
from ..results.wording import format_duration
from .blocks import Block, Facts, Text, count


def introduce(study: Study) -> str:
    data = study.data
    parts = [f"{data.task} of {data.target}" if data.target else data.task]
    if data.n_train:
        folds = f" in {data.n_folds} folds" if data.n_folds > 1 else ""
        parts.append(f"{data.n_train:,} training, {data.n_val:,} validation{folds} and {data.n_test:,} test rows")
    parts.append(count(sum(run.kind == "trial" for run in study.runs), "trial"))
    return " · ".join(filter(None, parts))


def show_reproduction(study: Study, provenance: Provenance | None) -> list[Block]:
    items = {"Command": provenance.command} if provenance and provenance.command else {}
    items["Check it"] = "regsweep replay OUT"
    if study.command != "compare":
        items["Retrain it"] = f"regsweep train --config OUT/{folder.BEST}"
    items |= {
        "Data": "\n".join(study.data.lines()).removeprefix("Data: "),
        "Data hash": study.data.digest,
        "Code hash": "\n".join(f"{digest} ({name})" for name, digest in study.code.items()),
        "Study": f"fingerprint {study.fingerprint}, seed {study.config.seed}",
        "Compute": f"{count(len(study.runs), 'run')}, "
        f"{count(sum(run.epochs * max(1, len(run.members)) for run in study.runs), 'epoch')} over all their networks",
    }
    if provenance is None:
        note = f"{folder.PROVENANCE} is missing, so the command, commit, versions and hardware are unknown."
        return [Text(f"OUT is the folder that holds this report. {note}"), Facts(items)]
    workers = count(provenance.n_workers, f"{provenance.executor} worker")
    items["Compute"] += f"; the last command took {format_duration(provenance.seconds)} on {workers}"
    items |= {
        "Commit": (provenance.git_commit or "not run in a git repository")
        + ", with uncommitted changes" * bool(provenance.git_dirty),
        "Versions": ", ".join(f"{name} {version}" for name, version in provenance.versions.items()),
        "Hardware": ", ".join(f"{name}: {value}" for name, value in provenance.hardware.items() if value),
        "Started": f"{datetime.fromtimestamp(provenance.started, UTC):%Y-%m-%d %H:%M} UTC",
    }
    return [Text("OUT is the folder that holds this report."), Facts(items)]
