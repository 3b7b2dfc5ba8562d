"""Before any training: has a worker check that the search can work on this model, and time it."""

from collections.abc import Sequence
from typing import Any

from ..config import Config
from ..config.catalogue import REGULARISERS, regulariser_of
from ..config.keys import ARGUMENT_KEYS, is_under
from ..config.member import Member
from ..config.space import Choices, Dimension
from ..executors.scheduler import Scheduler
from ..results.runs import BASELINE, CURRENT
from ..trainers.jobs import Inspection, InspectJob
from .search.arms import Arm
from .search.points import decode, recipe_points
from .session import Session

_TIMED_RUNS = 4  # about this many of a round's trials share an optimiser, and so a cohort


def inspect_model(session: Session, arms: Sequence[Arm], scheduler: Scheduler) -> Inspection:
    config = session.study.config
    baseline = next((_member(config, arm.fixed) for arm in arms if arm.name == BASELINE), None)
    job = InspectJob(
        member=_member(config, {}),
        objective=scheduler.objective,
        variations=_variations(config, arms),
        baseline=baseline,
        timed=_typical_cohort(session, arms),
    )
    with session.request.terminal.waiting("checking the model"):
        (inspection,) = scheduler.call([job], scheduler.shared)
    return inspection


def _typical_cohort(session: Session, arms: Sequence[Arm]) -> tuple[Member, ...]:
    arm = next(arm for arm in arms if arm.name != CURRENT)
    values = dict(arm.fixed)
    for recipe in recipe_points(arm.space)[:1]:
        for key, position in recipe.items():
            values[key] = decode(key, arm.space.dimensions[key], position)
    member = _member(session.study.config, values)
    n_members = min(arm.n_trials, _TIMED_RUNS) * session.kind.data.n_folds_per_run
    most = session.kind.cohort_needs(member).best_size(session.executor.device)
    return (member,) * min(n_members, most)


def _variations(config: Config, arms: Sequence[Arm]) -> dict[str, tuple[Member, Member]]:
    pairs = {}
    for arm in arms if config.search.check_effect else []:
        for key, dimension in arm.space.dimensions.items():
            first, last = _ends(dimension)
            if _may_go_unheeded(key, config) and first != last:
                # A conditional key acts only where its condition holds.
                given = {parent: values[0] for parent, values in dimension.when.items()}
                pairs[key] = (
                    _member(config, given | {key: first}),
                    _member(config, given | {key: last}),
                )
    capabilities = config.capabilities
    if (
        config.reg.dropout.hidden
        and capabilities.chooses_optimiser
        and not capabilities.builds_layers
    ):
        without = _member(config, {"reg.dropout.hidden": 0})
        pairs["reg.dropout.hidden"] = without, _member(config, {})
    return pairs


def _may_go_unheeded(key: str, config: Config) -> bool:
    """Says whether a model can fail to heed a key whose effect should show in a step or two."""
    regulariser = REGULARISERS.get(regulariser_of(key))
    if regulariser:
        return regulariser.acts_on in ("inputs", "activations")
    if key == "train.lr_multiplier":
        return not config.capabilities.chooses_optimiser
    return is_under(key, *ARGUMENT_KEYS)


def _ends(dimension: Dimension) -> Sequence[Any]:
    if isinstance(dimension, Choices):
        return dimension.choices[0], dimension.choices[-1]
    return dimension.ends


def _member(config: Config, values: dict[str, Any]) -> Member:
    setting = config.with_values(values).setting
    return Member(run="inspection", setting=setting, seed=config.seed, fold=0)
