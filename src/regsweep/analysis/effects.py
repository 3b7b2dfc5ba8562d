"""Each regulariser's measured effect, in words."""

import math
from dataclasses import dataclass

from ..config.section import show
from ..results.effects import Effect
from ..results.study import Summary
from .settings import name_of
from .wording import format_difference, metric_label

_MOST_DECIMALS = 6
_ORDER = ("helps", "unclear", "no effect", "hurts")


@dataclass(frozen=True)
class NamedEffect:
    name: str
    effect: Effect

    @property
    def role(self) -> str:
        strength = show(self.effect.strength)
        return f"on at {strength}" if self.effect.is_on else f"off, tried at {strength}"

    @property
    def numbers(self) -> str:
        return format_effect(self.effect)


def format_effect(effect: Effect) -> str:
    if effect.low == effect.high == 0:
        return "exactly 0"
    # Digits beyond the first two of the interval's width are noise.
    width = effect.high - effect.low or abs(effect.mean)
    n_decimals = max(0, 1 - math.floor(math.log10(width)))
    style = f"+,.{n_decimals}f" if n_decimals <= _MOST_DECIMALS else "+.1e"
    return f"{effect.mean:{style}} ({effect.low:{style}} to {effect.high:{style}})"


def list_effects(summary: Summary) -> list[NamedEffect]:
    """Returns those that are on first, and the most useful first among them."""
    sign = -1 if summary.higher_is_better else 1

    def place(named: NamedEffect) -> tuple[bool, int, float]:
        effect = named.effect
        return not effect.is_on, _ORDER.index(effect.verdict), sign * effect.mean

    named = [NamedEffect(name_of(key), effect) for key, effect in summary.effects.items()]
    return sorted(named, key=place)


def title_effects(summary: Summary) -> str:
    direction = "higher" if summary.higher_is_better else "lower"
    metric = metric_label(summary.metric)
    title = f"Test {metric} with each regulariser, minus without it ({direction} is better)"
    if summary.difference and summary.difference.covers == "seeds":
        return f"{title}; intervals are over seeds alone"
    return title


def _has_gained(effect: Effect, summary: Summary) -> bool:
    return effect.validation > 0 if summary.higher_is_better else effect.validation < 0


def note_effects(summary: Summary) -> list[str]:
    """Says what the list cannot: who stands in for whom, and what was not measured."""
    notes = []
    if summary.effects and summary.recommended is summary.current:
        notes.append("These are measured on the best settings found, not on your module's own.")
    gains = [
        f"{name_of(key)} ({format_difference(effect.validation)})"
        for key, effect in summary.effects.items()
        if effect.is_on and effect.verdict == "unclear" and _has_gained(effect, summary)
    ]
    if gains and summary.learnt is not False:
        notes.append(f"Unclear, but kept for a gain on the validation rows: {', '.join(gains)}.")
    for stand_in in summary.stand_ins:
        spare = name_of(stand_in.key)
        used = name_of(stand_in.replaces)
        notes.append(
            f"Either {used} or {spare} will do, since they stand in for each other: without "
            f"{used}, {spare} at {show(stand_in.effect.strength)} helps, by "
            f"{format_effect(stand_in.effect)}."
        )
    by_reason: dict[str, list[str]] = {}
    for key, reason in summary.unmeasured.items():
        by_reason.setdefault(reason, []).append(name_of(key))
    for reason, names in by_reason.items():
        notes.append(f"Not measured, since {reason}: {', '.join(names)}.")
    return notes
