"""Trains the finalists on more seeds, where the validation scores say that would settle things."""

from collections.abc import Mapping
from dataclasses import replace

from ..search.live import RunContext, train_to_end
from .finalists import Finalist, on_fresh_seed
from .gains import Gain, measure_gain


def count_seeds_needed(gain: Gain, n_most: int) -> int:
    """Returns the seeds to have in all: those there are, if they suffice or no more would.

    The aim is a margin of a third of the gain, which leaves room for the luck of the test rows.
    """
    size = abs(gain.mean)
    if gain.is_negligible or gain.margin(n_most) >= size:
        return gain.n_seeds
    return next((n for n in range(gain.n_seeds, n_most) if gain.margin(n) <= size / 3), n_most)


def add_seeds(
    finalists: Mapping[str, Finalist], leader: str, context: RunContext
) -> dict[str, Finalist]:
    """Returns the finalists, all with the same seeds. One may have diverged on a new seed."""
    settings = context.config.confirm
    objective = context.scheduler.objective
    if not settings.seeds or len(finalists) < 2:
        return dict(finalists)
    others = [finalist for arm, finalist in finalists.items() if arm != leader]
    gains = [measure_gain(finalists[leader], other, objective) for other in others]
    n_seeds = max(count_seeds_needed(gain, settings.seeds + settings.extra_seeds) for gain in gains)
    planned = {
        arm: [
            on_fresh_seed(finalist.template, index, context)
            for index in range(settings.seeds, n_seeds)
        ]
        for arm, finalist in finalists.items()
    }
    configs = [context.config.with_values(finalist.params) for finalist in finalists.values()]
    n_epochs = (n_seeds - settings.seeds) * sum(config.train.epochs for config in configs)
    if not n_epochs or not context.budget.allows("extra seeds", n_epochs):
        return dict(finalists)
    trained = context.scheduler.run([train_to_end(runs, context) for runs in planned.values()])
    return {
        arm: replace(finalist, runs=finalist.runs + runs)
        for (arm, finalist), runs in zip(finalists.items(), trained, strict=True)
    }
