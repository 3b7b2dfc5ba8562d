"""The search space: config keys mapped to ranges or choices, and recipes to try first."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, model_validator

from ..core.errors import InputError
from .catalogue import REGULARISERS, regulariser_of
from .keys import flatten, is_under
from .section import Count, Number, Section, show


class Range(Section):
    """Numbers from low to high.

    Attributes:
        or_off: The search may also switch the regulariser off.
        points: How many values the grid sampler takes.
        baseline: Holds the key at this value in the baseline, for a regulariser that lives in
            a user's own model.
        baseline_low: Where the baseline's range starts, if a network without regularisers may
            want less.
        when: The key is searched only in trials where each of these keys has one of these values.
    """

    low: Number
    high: Number
    log: bool = False
    integer: bool = False
    or_off: bool = False
    points: Count = 3
    baseline: Any = None
    baseline_low: Number | None = None
    when: dict[str, list[Any]] = Field(default_factory=dict)

    @property
    def ends(self) -> list[float]:
        return [round(end) if self.integer else end for end in (self.low, self.high)]


class Choices(Section):
    choices: list[Any]
    baseline: Any = None
    when: dict[str, list[Any]] = Field(default_factory=dict)


Dimension = Range | Choices
_DIMENSION_FIELDS = {*Range.model_fields, *Choices.model_fields}


class Space(Section):
    dimensions: dict[str, Dimension]
    recipes: list[dict[str, Any]] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check_not_empty(self) -> Self:
        for key, dimension in self.dimensions.items():
            if isinstance(dimension, Choices):
                if not dimension.choices:
                    raise ValueError(
                        f"space.{key}=[]: there is nothing to choose from; list at least one value"
                    )
            elif dimension.low >= dimension.high:
                raise ValueError(
                    f"space.{key}: the range from low={dimension.low:g} "
                    f"to high={dimension.high:g} is empty; make low less than high, "
                    f"or fix the value with {key}={dimension.low:g}"
                )
            elif dimension.log and dimension.low <= 0:
                raise ValueError(
                    f"space.{key}.low={dimension.low:g}: a log range must start above 0; "
                    "or_off: true lets it be off"
                )
        return self

    @classmethod
    def from_leaves(cls, leaves: Mapping[str, Any]) -> "Space":
        """Reads a flattened space file, in which later entries amend earlier ones."""
        dimensions = {
            key: (Choices if "choices" in spec else Range).parse(spec, f"space.{key}.")
            for key, spec in describe_dimensions(leaves).items()
        }
        recipes = leaves.get("recipes") or []
        if not isinstance(recipes, list) or not all(isinstance(recipe, dict) for recipe in recipes):
            raise InputError(
                f"space.recipes={show(recipes)}: give a list of mappings from keys to values"
            )
        return cls.parse(
            {
                "dimensions": dict(sorted(dimensions.items())),
                "recipes": [flatten(r) for r in recipes],
            }
        )

    def without(self, keys: list[str]) -> "Space":
        """Returns the space with these keys, and all below them, taken out."""
        kept = {
            key: dimension for key, dimension in self.dimensions.items() if not is_under(key, *keys)
        }
        return Space(dimensions=kept, recipes=self.recipes)

    def given(self, fixed: Mapping[str, Any]) -> "Space":
        """Returns the space without the keys whose condition these fixed values rule out."""
        kept = {key: self.dimensions[key] for key in self.dimensions if self._is_active(key, fixed)}
        return Space(dimensions=kept, recipes=self.recipes)

    def active(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns a trial's values without those whose condition fails."""
        return {key: value for key, value in values.items() if self._is_active(key, values)}

    def _is_active(self, key: str, values: Mapping[str, Any]) -> bool:
        if key not in self.dimensions:
            return True
        for parent, allowed in self.dimensions[key].when.items():
            if parent in values and values[parent] not in allowed:
                return False
            if not self._is_active(parent, values):
                return False
        return True


def describe_dimensions(leaves: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Returns the fields of each key's range or choices, not yet validated."""
    specs: dict[str, dict[str, Any]] = {}
    for path, value in leaves.items():
        if path == "recipes":
            continue
        conditional, _, parent = path.partition(".when.")
        key, _, field = path.rpartition(".")
        if parent:
            conditions = specs.setdefault(conditional, {}).setdefault("when", {})
            conditions[parent] = value if isinstance(value, list) else [value]
        elif field == "when" and value is None:
            specs.get(key, {}).pop("when", None)
        elif isinstance(value, list) and field not in ("choices", "baseline"):
            specs[path] = {"choices": value}
        elif field in _DIMENSION_FIELDS or (key in specs and not field.isdigit()):
            specs.setdefault(key, {})[field] = value
            if field in ("low", "high"):
                specs[key].pop("choices", None)
        elif value == "auto" and regulariser_of(path) in REGULARISERS:
            specs[path] = {**REGULARISERS[regulariser_of(path)].usual_range, "or_off": True}
        elif value is None:
            specs.pop(path, None)
        else:
            raise InputError(
                f"space.{path}={show(value)}: give choices, [a,b], or a range, {{low:a,high:b}}"
            )
    return specs
