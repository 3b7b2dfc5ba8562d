"""How to reproduce a study, and the line that introduces it."""

import shlex
from datetime import UTC, datetime
from pathlib import Path

from ..analysis.wording import count, format_duration
from ..results import folder
from ..results.study import Provenance, Study
from .blocks import Block, Facts, Text


def introduce(study: Study) -> str:
    data = study.data
    capabilities = study.config.capabilities
    task = data.task if capabilities.splits_data else capabilities.noun
    parts = [f"{task} of {data.target}" if data.target else task]
    if data.n_train and not (study.comparison and study.comparison.over):
        parts.append(data.count_rows())
    n_trials = sum(run.kind == "trial" for run in study.runs)
    if study.comparison:  # one that joins several studies has no runs of its own
        n_trials = sum(row.n_trials for row in study.comparison.rows)
    return " · ".join([*parts, count(n_trials, "trial")])


def _describe_compute(study: Study, provenance: Provenance | None) -> str:
    n_epochs = sum(run.epochs * len(run.members) for run in study.runs)
    parts = []
    if study.runs:
        parts.append(
            f"{count(len(study.runs), 'run')}, {count(n_epochs, 'epoch')} over all their networks"
        )
    if provenance:
        workers = count(provenance.n_workers, f"{provenance.executor} worker")
        parts.append(f"the last command took {format_duration(provenance.seconds)} on {workers}")
    return "; ".join(parts)


def show_reproduction(study: Study, provenance: Provenance | None, home: Path) -> list[Block]:
    items = {"Command": provenance.command} if provenance and provenance.command else {}
    items["Check it"] = f"regsweep replay {shlex.quote(str(home))}"
    items |= {
        "Data": "\n".join(study.data.lines()).removeprefix("Data: "),
        "Data hash": study.data.digest,
        "Code hash": "\n".join(f"{digest} ({name})" for name, digest in study.code.items()),
        "Study": f"fingerprint {study.fingerprint}, seed {study.config.seed}",
    }
    compute = _describe_compute(study, provenance)
    if compute:
        items["Compute"] = compute
    if provenance is None:
        unknown = "the command, commit, versions and hardware are unknown"
        note = f"{folder.PROVENANCE} is missing, so {unknown}."
        return [Text(note), Facts(items)]
    commit = provenance.git_commit or "not run in a git repository"
    if provenance.git_dirty:
        commit += ", with uncommitted changes"
    items |= {
        "Commit": commit,
        "Versions": ", ".join(f"{name} {version}" for name, version in provenance.versions.items()),
        "Hardware": ", ".join(
            f"{name}: {value}" for name, value in provenance.hardware.items() if value
        ),
        "Started": f"{datetime.fromtimestamp(provenance.started, UTC):%Y-%m-%d %H:%M} UTC",
    }
    return [Facts(items)]
