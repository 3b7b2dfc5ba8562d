"""Turns the experiments into effects, by how they do on the test rows."""

from ....results.effects import Effect, EffectVerdict, StandIn
from ....results.scores import Difference
from ....scoring.margins import NEGLIGIBLE, size_of_error
from ....scoring.objective import Objective
from ..testing import HeldOutScorer
from .ablation import Ablation
from .experiments import Experiment

_VERDICTS: dict[str, EffectVerdict] = {"better": "helps", "worse": "hurts", "unclear": "unclear"}


def judge_effect(difference: Difference, score: float, objective: Objective) -> EffectVerdict:
    """`score` is that without the regulariser. An effect too small to matter is no effect."""
    reach = max(abs(difference.low), abs(difference.high))
    if reach <= NEGLIGIBLE * size_of_error(score, objective):
        return "no effect"
    return _VERDICTS[difference.verdict(objective)]


def score_effects(
    ablation: Ablation, scorer: HeldOutScorer, objective: Objective, *, has_learnt: bool
) -> tuple[dict[str, Effect], list[StandIn]]:
    """Returns the effects by regulariser, and the stand-ins that the test rows bear out."""

    def score(experiment: Experiment) -> Effect:
        with_it = scorer.test(experiment.with_it.runs).terms
        without_it = scorer.test(experiment.without_it.runs).terms
        difference = scorer.difference(with_it, without_it, ablation.level)
        verdict = judge_effect(difference, float(without_it.mean()), objective)
        if verdict == "helps" and not has_learnt:
            verdict = "unclear"  # it has only brought the network nearer to the constant
        return Effect(
            mean=difference.mean,
            low=difference.low,
            high=difference.high,
            verdict=verdict,
            validation=experiment.with_it.validation - experiment.without_it.validation,
            strength=experiment.switch.strength(experiment.with_it.params),
            is_on=experiment.switch.is_on(ablation.centre.params),
        )

    effects = {key: score(experiment) for key, experiment in ablation.experiments.items()}
    stand_ins = [
        StandIn(key=experiment.switch.key, replaces=key, effect=score(experiment))
        for key, experiment in ablation.stand_ins.items()
    ]
    return effects, [stand_in for stand_in in stand_ins if stand_in.effect.verdict == "helps"]
