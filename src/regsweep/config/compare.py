"""The `compare` section: named arms, and a key to repeat them over."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from .keys import flatten, is_under
from .section import Section, show, suggest

_FLAT = BeforeValidator(lambda value: flatten(value) if isinstance(value, dict) else value)
_PREDICTION_KEYS = ("reg.dropout.input", "reg.dropout.hidden", "reg.dropout.mc_samples")


class ArmConfig(Section):
    """One arm. Besides what is named here, it tunes every key of the space that is no regulariser.

    Attributes:
        uses: The regularisers that are on, as keys or their prefixes. Each is searched, unless
            the config fixes it.
        set: Values that this arm holds fixed.
        of: An earlier arm. This one then trains nothing, and tests that arm's networks with the
            dropout settings in `set`.
        ensemble: With `of`, tests the networks' mean prediction.
    """

    name: str
    uses: list[str] = Field(default_factory=list)
    set: Annotated[dict[str, Any], _FLAT] = Field(default_factory=dict)
    of: str | None = None
    ensemble: bool = False

    @model_validator(mode="after")
    def _check_trains_or_predicts(self) -> Self:
        if self.ensemble and not self.of:
            raise ValueError(
                f"arm {self.name} is an ensemble; "
                "name the arm whose networks it joins, as in of: plain"
            )
        if self.of and (self.uses or not all(is_under(key, *_PREDICTION_KEYS) for key in self.set)):
            raise ValueError(
                f"arm {self.name} trains nothing, so it can set only {', '.join(_PREDICTION_KEYS)}"
            )
        return self


class CompareConfig(Section):
    arms: list[ArmConfig]
    only: list[str]
    over: str | None
    values: list[Any]
    along: Annotated[dict[str, list[Any]], _FLAT]
    refit: bool

    @property
    def chosen_arms(self) -> list[ArmConfig]:
        """The arms to run. The first is the reference."""
        by_name = {arm.name: arm for arm in self.arms}
        return [by_name[name] for name in dict.fromkeys(self.only or by_name)]

    @model_validator(mode="after")
    def _check_arms(self) -> Self:
        names = [arm.name for arm in self.arms]
        if not names or len(set(names)) < len(names):
            raise ValueError(
                f"compare.arms has the names {show(names)}; "
                "give at least one arm, each with its own name"
            )
        for name in self.only:
            if name not in names:
                raise ValueError(
                    f"compare.only={show(self.only)}: there is no arm {name}; "
                    f"{suggest(name, names)}"
                )
        if bool(self.over) != bool(self.values):
            raise ValueError(
                "compare.over names a key and compare.values lists its values; give both or neither"
            )
        for key, values in self.along.items():
            if len(values) != len(self.values):
                raise ValueError(
                    f"compare.along.{key}={show(values)}: give one value for each of compare.values"
                )
        trained: list[str] = []
        for arm in self.chosen_arms:
            if not arm.of:
                trained.append(arm.name)
            elif arm.of not in trained:
                raise ValueError(
                    f"arm {arm.name} is of {arm.of}, which must be an earlier arm that trains"
                )
        return self
