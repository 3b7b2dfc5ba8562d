"""The `compare` section: named arms, and a key to repeat them over."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from .keys import flatten
from .section import Section, show, suggest


class ArmConfig(Section):
    """One arm. Besides what is named here, it tunes every key of the space that is no regulariser.

    Attributes:
        uses: The regularisers that are on, as keys or their prefixes. Each is searched, unless the config fixes it.
        set: Values that this arm holds fixed.
    """

    name: str
    uses: list[str] = Field(default_factory=list)
    set: Annotated[dict[str, Any], BeforeValidator(lambda v: flatten(v) if isinstance(v, dict) else v)] = Field(
        default_factory=dict
    )


class CompareConfig(Section):
    arms: list[ArmConfig]
    only: list[str]
    over: str | None
    values: list[Any]

    @property
    def chosen_arms(self) -> list[ArmConfig]:
        """The arms to run. The first is the reference."""
        by_name = {arm.name: arm for arm in self.arms}
        return [by_name[name] for name in dict.fromkeys(self.only or by_name)]

    @model_validator(mode="after")
    def _check_arms(self) -> Self:
        names = [arm.name for arm in self.arms]
        if not names or len(set(names)) < len(names):
            raise ValueError(f"compare.arms has the names {show(names)}; give at least one arm, each with its own name")
        for name in set(self.only) - set(names):
            raise ValueError(f"compare.only={show(self.only)}: there is no arm {name}; {suggest(name, names)}")
        if bool(self.over) != bool(self.values):
            raise ValueError("compare.over names a key and compare.values lists its values; give both or neither")
        return self
