"""What MLflow should hold for a study and for each of its runs; see docs/tracking.md."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..analysis.comparison import find_best
from ..analysis.wording import format_params
from ..config.catalogue import OPTIONS
from ..config.section import show
from ..results.portable import BUDGET_KEYS, FILE_KEYS
from ..results.runs import Run, rank_key
from ..results.scores import Choice
from ..results.study import Provenance, Study
from .description import answer_tags, describe
from .parameters import LEARNING_RATE, network_settings, recommended_settings, study_settings
from .redact import redact

STUDY_TAG = "regsweep.study"
RUN_TAG = "regsweep.run"
PARENT_TAG = "mlflow.parentRunId"
NAME_TAG = "mlflow.runName"
NOTE_TAG = "mlflow.note.content"
# The parent's value of RUN_TAG. No run has this name, since theirs all hold a trial's number.
PARENT = "parent"
RUNNING = "RUNNING"
FINISHED = "FINISHED"
FAILED = "FAILED"
KILLED = "KILLED"
_STATUS = {
    "running": RUNNING,
    "complete": FINISHED,
    "pruned": FINISHED,
    "diverged": FAILED,
    "failed": FAILED,
}
_OPTIMISER_KEYS = ("train.optimizer", "train.momentum", "train.base_lr", "train.lr_multiplier")
_MAX_KEY = 230  # a key may have 250 characters, with its prefix
_MAX_VALUE = 6000


@dataclass(frozen=True)
class Entry:
    """One MLflow run as it should be.

    Attributes:
        key: The run's name in its study, or PARENT.
        tags: None says that a tag must be absent.
        birth_tags: Set only when the run is made, so that a resumed study keeps each run's commit.
        curves: A value for each epoch.
        started: Seconds since 1970, like `ended`. None is the time of writing.
    """

    key: str
    status: str
    tags: dict[str, str | None]
    params: dict[str, str]
    metrics: dict[str, float]
    birth_tags: dict[str, str] = field(default_factory=dict)
    curves: dict[str, tuple[float, ...]] = field(default_factory=dict)
    started: float | None = None
    ended: float | None = None


def parent_entry(study: Study, provenance: Provenance | None) -> Entry:
    summary = study.summary
    settings = study_settings(study)
    # MLflow never lets a parameter change, and these can while the study stays the same one.
    changing = {
        key: value
        for key, value in settings.items()
        if key.startswith(BUDGET_KEYS) or key in FILE_KEYS
    }
    tags: dict[str, Any] = {
        NAME_TAG: study_name(study),
        "metric": study.objective.name,
        NOTE_TAG: describe(study),
        "kind": study.command,
        "fingerprint": study.fingerprint,
        "verdict": summary.verdict if summary else None,
        "learnt": summary.learnt if summary else None,
        **answer_tags(study),
    }
    if provenance:
        tags |= {"command": provenance.command or None, "hardware": json.dumps(provenance.hardware)}
    return Entry(
        key=PARENT,
        status=RUNNING,
        tags=_as_tags(tags | changing) | _origin(study, provenance),
        params=as_text({key: value for key, value in settings.items() if key not in changing}),
        metrics=as_numbers(_parent_metrics(study)),
        started=provenance.started if provenance else None,
    )


def study_name(study: Study) -> str:
    return f"{study.data.name} {study.command} {study.fingerprint[:8]}"


def _parent_metrics(study: Study) -> dict[str, Any]:
    summary = study.summary
    if summary is None:
        best = find_best(study.comparison) if study.comparison else None
        return {"test_score": best.mean} if best else {}
    parts = {
        "best": summary.best,
        "baseline": summary.baseline,
        "current": summary.current,
        "exported": summary.exported,
    }
    tests = {role: part.test for role, part in parts.items() if part}
    tests["constant"] = summary.constant or {}
    metrics: dict[str, Any] = {
        "test_score": summary.exported.test[summary.metric],
        "winner_lr": recommended_settings(study).get(LEARNING_RATE),
    }
    for role, test in tests.items():
        metrics |= {f"{role}_test_{name}": score for name, score in test.items()}
    if summary.difference:
        metrics |= {
            f"difference_{end}": getattr(summary.difference, end) for end in ("mean", "low", "high")
        }
    return metrics


def child_entry(run: Run, study: Study, provenance: Provenance | None) -> Entry:
    # A parameter cannot be changed, and some of what a module used is known only at its end.
    used = {} if run.state == "running" else run.used
    settings = network_settings(study.config, run.params, used)
    tags = {
        NAME_TAG: _name(run),
        "kind": run.kind,
        "arm": run.arm,
        "trial": run.trial,
        "state": run.state,
        "settings": _spell_settings(run.params),
    }
    # The UI gives each prefix a section, and orders those by name: curves come first.
    searched = run.params | {LEARNING_RATE: settings.get(LEARNING_RATE)}
    metrics = {f"param/{key}": value for key, value in as_numbers(searched).items()}
    # A metric cannot be taken back after a divergence, so the score waits for the run's end.
    if run.state != "running" and run.value is not None:
        metrics |= as_numbers({"score": run.value, "kept_epoch": run.kept_epoch})
    metric = as_key(study.objective.name)
    return Entry(
        key=run.name,
        status=_STATUS[run.state],
        tags=_as_tags(tags | {"error": run.error}),
        params=as_text(settings | {"seed": run.seed}),
        metrics=metrics | {"epochs": run.epochs},
        birth_tags=_origin(study, provenance),
        curves={f"curve/val_{metric}": run.val, f"curve/train_{metric}": run.train},
    )


def _spell_settings(params: Mapping[str, Any]) -> str | None:
    """Returns the searched values in few words, for a table that shows the rate beside them."""
    left_out = {*_OPTIMISER_KEYS, *OPTIONS}
    short = {key: value for key, value in params.items() if key not in left_out}
    return re.sub(r"(^| )(reg|model\.args)\.", r"\1", format_params(short)) or None


def mirrored_runs(study: Study) -> list[Run]:
    """Leaves out the many variants that measure effects, but for those that were chosen."""
    chosen = study.chosen_runs()
    return [run for run in study.runs if run.kind != "variant" or run.name in chosen]


def final_entries(study: Study, provenance: Provenance | None) -> Iterator[Entry]:
    """Yields a finished study's children, with their ranks, choices and test scores."""
    trials = [run for run in study.runs if run.kind == "trial"]
    trials.sort(key=lambda run: rank_key(run, study.objective))
    known: dict[str, dict[str, float]] = {
        run.name: {"rank": rank} for rank, run in enumerate(trials, 1)
    }
    choices = _choices(study)
    for _, choice in choices:
        for name, score in zip(choice.runs, choice.test_by_seed, strict=False):
            known.setdefault(name, {})[f"test_{study.objective.name}"] = score
    for run in mirrored_runs(study):
        entry = child_entry(run, study, provenance)
        role = _role_of(run, study, choices)
        metrics = as_numbers(known.get(run.name, {})) | entry.metrics
        yield replace(entry, tags=entry.tags | {"chosen": role}, metrics=metrics)


def _choices(study: Study) -> list[tuple[str, Choice]]:
    """Names each arm's choice. The winner is the one that is recommended, and comes first."""
    named: list[tuple[str, Choice | None]] = []
    if summary := study.summary:
        sides = {
            "best regularised": summary.best,
            "baseline": summary.baseline,
            "as written": summary.current,
        }
        named.append(("winner", summary.recommended))
        named += [(role, side) for role, side in sides.items() if side is not summary.recommended]
    if study.comparison:
        named += [("best of its arm", row.best) for row in study.comparison.rows if not row.of]
    return [(role, choice) for role, choice in named if choice]


def _role_of(run: Run, study: Study, choices: list[tuple[str, Choice]]) -> str | None:
    for role, choice in choices:
        if run.name in choice.runs:
            return role
    for role, choice in choices:
        if run.trial == choice.trial and (study.comparison or run.params == choice.params):
            return role
        if run.trial == choice.trial and run.kind == "trial":
            return f"{role}, before changes"  # a regulariser was dropped or added after the search
    return None


def _name(run: Run) -> str:
    name = f"{run.arm} trial {run.trial}"
    if run.kind == "trial":
        return name
    _, has_seed, seed = run.name.rpartition("-seed-")
    if has_seed:
        return f"{name} {run.kind} {seed}"
    return f"{name} {run.kind}"


def _origin(study: Study, provenance: Provenance | None) -> dict[str, str]:
    tags: dict[str, Any] = {
        "mlflow.source.name": f"regsweep {study.command}",
        "data_hash": study.data.digest,
    }
    if provenance:
        tags["versions"] = ", ".join(
            f"{name} {version}" for name, version in provenance.versions.items()
        )
        if provenance.git_commit:
            tags |= {
                "mlflow.source.git.commit": provenance.git_commit,
                "git_dirty": provenance.git_dirty,
            }
    return as_text(tags)


def as_key(name: str) -> str:
    """Spells a name, which may be the user's, in the characters that MLflow takes everywhere."""
    return re.sub(r"[^\w. -]", "_", name)[:_MAX_KEY]


def as_text(values: Mapping[str, Any]) -> dict[str, str]:
    return {as_key(key): redact(show(value))[:_MAX_VALUE] for key, value in values.items()}


def _as_tags(values: Mapping[str, Any]) -> dict[str, str | None]:
    absent = {as_key(key): None for key, value in values.items() if value is None}
    return {**as_text(values), **absent}


def as_numbers(values: Mapping[str, Any]) -> dict[str, float]:
    return {
        as_key(key): float(value)
        for key, value in values.items()
        if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
    }
