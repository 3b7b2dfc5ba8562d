"""The best trials of a sweep, over all its arms."""

from dataclasses import dataclass
from statistics import fmean

from ..results.runs import Run, rank_key
from .evidence import Evidence


@dataclass(frozen=True)
class RankedTrial:
    """`rank` counts from 1, by the score in the search.

    Attributes:
        confirmed: Its mean validation score on the fresh seeds, if it was a finalist and all of
            them came through.
        is_chosen: The recommended settings come from it.
    """

    rank: int
    trial: Run
    confirmed: float | None
    is_chosen: bool


def rank_best(evidence: Evidence, n_best: int) -> list[RankedTrial]:
    """Returns the best trials that ran to the end, and each arm's choice wherever it ranks."""
    ranked = sorted(evidence.trials, key=lambda trial: rank_key(trial, evidence.objective))
    choices = {side.choice.trial for side in evidence.sides}
    chosen = evidence.recommended.choice.trial
    return [
        RankedTrial(rank, trial, _confirmed_score(evidence, trial), trial.trial == chosen)
        for rank, trial in enumerate(ranked, start=1)
        if trial.state == "complete" and (rank <= n_best or trial.trial in choices)
    ]


def _confirmed_score(evidence: Evidence, trial: Run) -> float | None:
    runs = [run for run in evidence.study.runs if run.kind == "confirmation"]
    scores = [run.value for run in runs if run.trial == trial.trial]
    if not scores or None in scores:
        return None
    return fmean(score for score in scores if score is not None)
