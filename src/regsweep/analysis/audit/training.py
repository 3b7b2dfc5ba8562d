"""Checks of how the chosen networks trained."""

from collections.abc import Iterator

from ...config.section import show
from ..evidence import Evidence, Side
from ..fit import judge_fit
from .finding import Finding

# The share by which a score must still improve over the last fifth of the epochs.
_STILL_IMPROVING = 0.02


def check_fit(evidence: Evidence) -> Iterator[Finding]:
    fit = judge_fit(evidence, evidence.baseline or evidence.recommended)
    if fit.kind != "underfits":
        return
    config = fit.side.config
    override = f"train.epochs={2 * config.train.epochs}"
    if config.capabilities.builds_layers:
        wider = show([2 * width for width in config.model.hidden] or [128])
        # Quoted, since a shell would take the list for a pattern.
        override = f"'model.hidden={wider}' {override}"
    text = f"The {fit.side.name} underfits ({fit.kept}), which no regulariser cures."
    yield Finding(text, override)


def check_last_epoch(evidence: Evidence) -> Iterator[Finding]:
    searched = [side for side in evidence.sides if side is not evidence.current]
    sides = [side for side in searched if _is_still_improving(evidence, side)]
    if not sides:
        return
    names = " and the ".join(side.name for side in sides)
    verb = "were" if len(sides) > 1 else "was"
    n_epochs = max(side.config.train.epochs for side in sides)
    text = f"The {names} {verb} still improving at the last epoch."
    yield Finding(text, f"train.epochs={2 * n_epochs}")


def _is_still_improving(evidence: Evidence, side: Side) -> bool:
    n_epochs = side.val.shape[1]
    if n_epochs < side.config.train.epochs:
        return False
    if n_epochs == 1:
        return True
    curve = side.val.mean(axis=0)
    earlier = evidence.best_of(curve[: -max(1, n_epochs // 5)])
    last = evidence.best_of(curve[-max(1, n_epochs // 20) :])
    gain = evidence.objective.loss(earlier) - evidence.objective.loss(last)
    return gain > _STILL_IMPROVING * (evidence.error_of(earlier) or abs(earlier))


def check_limits(evidence: Evidence) -> Iterator[Finding]:
    side = evidence.recommended
    for limit in side.limits:
        if not any(limit.key in run.bound for run in side.runs):
            what = f"{limit.regulariser.name} of {limit.value:g}"
            text = f"The {side.name}'s {what} never bound, so it did nothing."
            yield Finding(text, f"{limit.key}=null")
