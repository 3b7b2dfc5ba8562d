"""Finds a regulariser that is left off only because another does its work."""

from collections.abc import Sequence
from dataclasses import dataclass

from ....scoring.objective import Objective
from .experiments import Experiment
from .switches import Params, Switch
from .variants import Variants

# A stand-in must win back this share of what is lost by taking the other out.
_RECOVERED = 2 / 3


@dataclass(frozen=True)
class Swap:
    """A proposal to put `switch`, with these values, in the place of the one in `removal`."""

    removal: Experiment
    switch: Switch
    values: Params

    @property
    def params(self) -> Params:
        return self.switch.set_in(self.removal.without_it.params, self.values)


def try_swaps(
    swaps: Sequence[Swap], variants: Variants, objective: Objective
) -> dict[str, Experiment]:
    """Returns, by the key of the regulariser that it replaces, the best stand-in for each."""

    def settings_of(swap: Swap) -> list[Params]:
        return [swap.removal.with_it.params, swap.removal.without_it.params, swap.params]

    variants.screen([params for swap in swaps for params in settings_of(swap)])
    promising: dict[str, Swap] = {}
    for swap in sorted(swaps, key=lambda swap: variants.loss(variants.screen([swap.params])[0])):
        with_it, without_it, swapped = map(variants.loss, variants.screen(settings_of(swap)))
        if without_it - swapped >= _RECOVERED * (without_it - with_it):
            promising.setdefault(swap.removal.switch.key, swap)

    found = {}
    confirmed = variants.confirm([swap.params for swap in promising.values()])
    for (key, swap), swapped_in in zip(promising.items(), confirmed, strict=True):
        experiment = Experiment(swap.switch, swapped_in, swap.removal.without_it)
        lost = swap.removal.gain(objective).mean
        if experiment.is_complete and experiment.gain(objective).mean >= _RECOVERED * lost:
            found[key] = experiment
    return found
