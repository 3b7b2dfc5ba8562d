"""Turns the config's arms into arms to search."""

from dataclasses import replace

from ..config import OFF, Config, Setting
from ..config.baseline import without_regularisers
from ..config.compare import ArmConfig
from ..config.compose import check_space
from ..config.keys import is_under, lookup
from ..config.space import Dimension, Range, Space
from ..core.errors import InputError
from .search.arms import Arm, make_arm


def compare_arms(config: Config) -> list[Arm]:
    """Returns the arms that train, and refuses any arm that could not work."""
    if config.compare.refit and config.compare.over == "data.train_size":
        raise InputError(
            "compare.refit=true adds the validation rows, "
            "so it cannot go with compare.over=data.train_size"
        )
    arms = {arm.name: _make_arm(arm, config) for arm in config.compare.chosen_arms if not arm.of}
    for arm in config.compare.chosen_arms:
        if arm.of:
            _check_prediction(arm, arms[arm.of], config)
    return list(arms.values())


def _make_arm(arm: ArmConfig, config: Config) -> Arm:
    for key in arm.set:
        if not is_under(key, *Setting.model_fields):
            raise InputError(
                f"arm {arm.name} sets {key}; "
                "arms share all but model.*, reg.* and train.*: use compare.over"
            )
    plain, off = without_regularisers(config.space)
    used = _used_dimensions(arm, config.space)
    fixed = {key: value for key, value in off.items() if not is_under(key, *arm.uses)} | arm.set
    space = Space(dimensions=plain.dimensions | used, recipes=plain.recipes).without(list(arm.set))
    _check_all_are_on(arm, used, config.with_values(fixed))
    check_space(config.with_values(fixed | {"space": space}))
    made = make_arm(arm.name, space, fixed, config.search.trials, config.search.sampler)
    return replace(made, refit=config.compare.refit)


def _used_dimensions(arm: ArmConfig, space: Space) -> dict[str, Dimension]:
    used = {}
    for key, dimension in space.dimensions.items():
        if not is_under(key, *arm.uses):
            continue
        if isinstance(dimension, Range):
            # An arm that stands for a regulariser may not switch it off.
            dimension = dimension.model_copy(update={"or_off": False})
        used[key] = dimension
    return used


def _check_all_are_on(arm: ArmConfig, searched: dict[str, Dimension], config: Config) -> None:
    tree = config.setting.model_dump()
    fixed_on = [key for key, off in OFF.items() if lookup(tree, key) != off]
    on = [*searched, *fixed_on, str(config.compare.over)]
    for key in arm.uses:
        if not any(is_under(name, key) for name in on):
            raise InputError(
                f"arm {arm.name} uses {key}, which is neither in the space nor set; "
                "see compare.only"
            )


def _check_prediction(arm: ArmConfig, trained: Arm, config: Config) -> None:
    if not config.capabilities.predicts:
        raise InputError(
            f"arm {arm.name} is of {arm.of}, but a LightningModule makes its own predictions; "
            "leave it out"
        )
    may_widen = (
        config.with_values(trained.fixed | arm.set).reg.dropout.widen
        or "reg.dropout.widen" in trained.space.dimensions
    )
    if may_widen and any(is_under(key, "reg.dropout.hidden") for key in arm.set):
        raise InputError(
            f"arm {arm.name} sets reg.dropout.hidden, which decides the widths of {arm.of}; "
            "leave it out"
        )
