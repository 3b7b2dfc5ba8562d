"""Gives more seeds to a recommended regulariser whose effect is too noisy to show with few."""

from dataclasses import replace

from ....config.schema import ConfirmConfig
from ...search.live import RunContext
from ..extra_seeds import extend
from ..finalists import Finalist
from .ablation import Ablation


def count_seeds_for_effects(ablation: Ablation, context: RunContext) -> int:
    """Returns the seeds that the recommended settings need for `sharpen`."""
    settings = context.config.confirm
    return _more_seeds(settings) if _find_borderline(ablation, context) else settings.seeds


def sharpen(ablation: Ablation, centre: Finalist, context: RunContext) -> Ablation:
    """`centre` is the ablation's own, with the extra seeds that it has had since."""
    n_seeds = _more_seeds(context.config.confirm)
    if len(centre.runs) < n_seeds:
        return ablation
    with_it = replace(centre, runs=centre.runs[:n_seeds])
    experiments = dict(ablation.experiments)
    sides = {key: experiments[key].without_it for key in _find_borderline(ablation, context)}
    runs = list(ablation.runs)
    for key, without_it in extend(sides, n_seeds, context, "extra seeds for effects").items():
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
