"""Checks of the search: how it was run, what went wrong in it, and how much it flatters."""

import shlex
from collections import Counter
from collections.abc import Iterator
from statistics import fmean, median

from ...config.space import Range
from ...results.runs import Run
from ..edges import find_edges
from ..evidence import Evidence, final_scores
from ..wording import format_score
from .finding import Finding

_FEW_TRIALS = 16  # in an arm
_MANY_DIVERGED = 0.15
# The share of its error by which the search's best score may flatter without a warning.
_FLATTERS = 0.1
_RATE = "train.lr_multiplier"


def check_procedure(evidence: Evidence) -> Iterator[Finding]:
    config = evidence.study.config
    search = config.search
    if evidence.study.command == "train":
        return
    if not search.baseline_trials:
        override = f"search.baseline_trials={search.trials}"
        yield Finding("Without a baseline there is no verdict.", override)
    elif evidence.baseline is None:
        override = f"search.baseline_trials={2 * search.baseline_trials}"
        yield Finding("No baseline trial came through.", override)
    if not config.confirm.seeds:
        text = "Nothing was confirmed on fresh seeds, so the choice may be luck."
        yield Finding(text, "confirm.seeds=5")
    stopped_at = evidence.summary.stopped_at
    if stopped_at:
        text = f"The timeout ended the search after {len(evidence.trials):,} trials."
        if max(stopped_at.values()) < _FEW_TRIALS:
            yield Finding(text, "search.timeout=null")
        else:
            yield Finding(text, is_warning=False)
    n_scorings = evidence.provenance.n_test_scorings if evidence.provenance else 0
    if n_scorings > 1:
        text = (
            f"These test rows have now been scored {n_scorings} times. "
            "If you keep trying until the score looks good, it will be optimistic."
        )
        new_split = f"data.split_seed={config.data.split_seed + 1}"
        yield Finding(text, new_split if config.capabilities.splits_data else "")


def check_failures(evidence: Evidence) -> Iterator[Finding]:
    failed = [trial for trial in evidence.trials if trial.state == "failed"]
    if not failed:
        return
    error, _ = Counter(trial.error for trial in failed).most_common(1)[0]
    example = next(trial for trial in failed if trial.error == error)
    cause = " ".join((error or "no reason was given").split())[:160].rstrip(".")
    text = f"{len(failed):,} of {len(evidence.trials):,} trials failed, most often with: {cause}."
    home = shlex.quote(str(evidence.home))
    yield Finding(text, f"regsweep replay {home} --trial {example.trial}")


def check_edges(evidence: Evidence) -> Iterator[Finding]:
    for edge in find_edges(evidence):
        setting = f"{edge.owner}'s {edge.key}={edge.value:g}"
        yield Finding(f"The {setting} is at the {edge.end} end of its range.", edge.override)


def check_divergences(evidence: Evidence) -> Iterator[Finding]:
    trials = evidence.trials
    diverged = [trial for trial in trials if trial.state == "diverged"]
    if len(diverged) < max(2, _MANY_DIVERGED * len(trials)):
        return
    config = evidence.study.config
    typical = median(trial.params.get(_RATE, config.train.lr_multiplier) for trial in diverged)
    dimension = config.space.dimensions.get(_RATE)
    if isinstance(dimension, Range):
        high = float(f"{typical / 2:.2g}")
        override = f"space.{_RATE}.high={high:g}"
        if high <= dimension.low:
            override += f" space.{_RATE}.low={high / 10:g}"
    else:
        override = f"{_RATE}={typical / 3:.2g}"
    text = f"{len(diverged):,} of {len(trials):,} trials diverged, which wastes the budget."
    yield Finding(text, override)


def check_optimism(evidence: Evidence) -> Iterator[Finding]:
    loss = evidence.objective.loss
    trials = evidence.trials_of(evidence.leader)
    if len(trials) < 2:
        return
    later = _later_scores(evidence, trials[0])
    if not later:
        return
    top = min(final_scores(trials).values(), key=loss)
    gaps = []
    last_verb = None
    for name, score in later.items():
        verb = "overstated" if loss(score) > loss(top) else "understated"
        gap = f"the {name} ({format_score(score)}) by {abs(score - top):.2g}"
        gaps.append(gap if verb == last_verb else f"{verb} {gap}")
        last_verb = verb
    text = f"The search's best score, {format_score(top)}, {' and '.join(gaps)}."
    flattery = max(map(loss, later.values())) - loss(top)
    if flattery > _FLATTERS * (evidence.error_of(top) or abs(top)):
        yield Finding(text, _ask_for_steadier_scores(evidence, trials[0]))
    else:
        yield Finding(text, is_warning=False)


def _later_scores(evidence: Evidence, trial: Run) -> dict[str, float]:
    leader = evidence.leader
    scores = {}
    if evidence.study.config.confirm.seeds:
        # Where the folds rotate, only some seeds have the trials' validation rows.
        same_rows = [run.value or 0 for run in leader.runs if run.fold == trial.fold]
        scores["fresh seeds'"] = fmean(same_rows)
    if evidence.objective.name in leader.choice.test:
        scores["test rows'"] = leader.choice.test[evidence.objective.name]
    return scores


def _ask_for_steadier_scores(evidence: Evidence, trial: Run) -> str:
    config = evidence.study.config
    if config.capabilities.splits_data and not config.data.val_path and len(trial.members) < 5:
        return "data.folds=5"
    return f"confirm.finalists={2 * config.confirm.finalists}"
