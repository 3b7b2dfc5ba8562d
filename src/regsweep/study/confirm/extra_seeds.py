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


def count_seeds_for_verdict(
    finalists: Mapping[str, Finalist], leader: str, context: RunContext
) -> int:
    """Returns the seeds that it takes to tell the leading arm's finalist from each other one."""
    settings = context.config.confirm
    if not settings.seeds:
        return 0
    counts = [settings.seeds]
    for arm, other in finalists.items():
        if arm != leader:
            gain = measure_gain(finalists[leader], other, context.scheduler.objective)
            counts.append(count_seeds_needed(gain, settings.seeds + settings.extra_seeds))
    return max(counts)


def extend(
    finalists: Mapping[str, Finalist], n_seeds: int, context: RunContext
) -> dict[str, Finalist]:
    """Returns the finalists with so many seeds, if there is time. A new seed may diverge."""
    planned = {}
    n_epochs = 0
    for name, finalist in finalists.items():
        indices = range(len(finalist.runs), n_seeds)
        planned[name] = [on_fresh_seed(finalist.template, index, context) for index in indices]
        n_epochs += len(indices) * finalist.params.get("train.epochs", context.config.train.epochs)
    firsts = ", ".join(runs[0].name for runs in planned.values() if runs)
    if not n_epochs or not context.budget.allows(f"extra seeds from {firsts}", n_epochs):
        return dict(finalists)
    trained = context.scheduler.run([train_to_end(runs, context) for runs in planned.values()])
    return {
        name: replace(finalist, runs=finalist.runs + runs)
        for (name, finalist), runs in zip(finalists.items(), trained, strict=True)
    }
