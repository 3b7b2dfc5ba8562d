"""Gives more seeds to a recommended regulariser whose effect is too noisy to show with few."""

from dataclasses import replace

from ....config.schema import ConfirmConfig
from ...search.live import RunContext
from ..extra_seeds import extend
from ..finalists import Finalist
from .ablation import Ablation


def extend_centre(ablation: Ablation, context: RunContext) -> Finalist:
    """Returns the examined settings, with the extra seeds that `sharpen` needs, if it needs any."""
    if not _find_borderline(ablation, context):
        return ablation.centre
    n_seeds = _more_seeds(context.config.confirm)
    centres = {"centre": ablation.centre}
    return extend(centres, n_seeds, context)["centre"]


def sharpen(ablation: Ablation, with_it: Finalist, context: RunContext) -> Ablation:
    """`with_it` is what `extend_centre` gave."""
    n_seeds = len(with_it.runs)
    experiments = dict(ablation.experiments)
    sides = {key: experiments[key].without_it for key in _find_borderline(ablation, context)}
    runs = list(ablation.runs)
    for key, without_it in extend(sides, n_seeds, context).items():
        runs += without_it.runs
        # To diverge without a regulariser speaks for it, so the earlier seeds do not flatter it.
        if without_it.is_qualified and len(without_it.runs) == n_seeds:
            experiments[key] = replace(experiments[key], with_it=with_it, without_it=without_it)
    return replace(ablation, experiments=experiments, runs=runs)


def _more_seeds(settings: ConfirmConfig) -> int:
    return settings.seeds + min(settings.seeds, settings.extra_seeds)


def _find_borderline(ablation: Ablation, context: RunContext) -> list[str]:
    """Returns those whose margin over seeds is above half of their gain, and could fall enough."""
    n_seeds = _more_seeds(context.config.confirm)
    keys = []
    for key, experiment in ablation.experiments.items():
        if experiment.with_it.params != ablation.centre.params:
            continue
        gain = experiment.gain(context.scheduler.objective)
        now = gain.margin(gain.n_seeds, ablation.level)
        then = gain.margin(n_seeds, ablation.level)
        if not gain.is_negligible and now > gain.mean / 2 and then < 2 * gain.mean / 3:
            keys.append(key)
    return keys
