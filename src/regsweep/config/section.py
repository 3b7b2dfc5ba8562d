"""What every section of the config shares: it is frozen, and refuses bad values in one line."""

import difflib
import json
import re
from collections.abc import Iterable, Mapping
from types import NoneType
from typing import Annotated, Any, Self, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from ..core.errors import InputError
from .keys import is_under

Declaration = TypeVar("Declaration")
_NUMBER = r"\d+(?:\.\d+)?"
_SECONDS = {"s": 1, "min": 60, "m": 60, "h": 3_600, "d": 86_400}


def _refuse_boolean(value: Any) -> Any:
    # Left alone, `reg.l2=true` would mean λ = 1.
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def _to_seconds(value: Any) -> Any:
    if not isinstance(value, str) or re.fullmatch(_NUMBER, value):
        return value
    text = value.lower().replace(" ", "")
    part = rf"({_NUMBER})({'|'.join(_SECONDS)})"
    if not re.fullmatch(f"(?:{part})+", text):
        raise ValueError("it should be a number of seconds, or a time such as 10m, 2h or 1h30m")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(part, text))


Number = Annotated[float, BeforeValidator(_refuse_boolean)]
Whole = Annotated[int, BeforeValidator(_refuse_boolean)]
Count = Annotated[Whole, Field(ge=1)]
CountOrZero = Annotated[Whole, Field(ge=0)]
Positive = Annotated[Number, Field(gt=0)]
Seconds = Annotated[Positive, BeforeValidator(_to_seconds)]
NonNegative = Annotated[Number, Field(ge=0)]
Probability = Annotated[Number, Field(ge=0, lt=1)]
Fraction = Annotated[Number, Field(gt=0, lt=1)]


class Section(BaseModel):
    """A frozen, validated group of settings. Defaults live in conf/."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any], prefix: str = "") -> Self:
        """Validates plain values, or raises an InputError that names the first bad one."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(_explain(cls, error, prefix)) from None

    @classmethod
    def dotted_fields(cls) -> dict[str, FieldInfo]:
        """Returns the declaration of every setting in and below this section, by key."""
        fields: dict[str, FieldInfo] = {}
        for name, field in cls.model_fields.items():
            inner = _section_in(field)
            if inner is None:
                fields[name] = field
                continue
            for key, inner_field in inner.dotted_fields().items():
                fields[f"{name}.{key}"] = inner_field
        return fields

    @classmethod
    def declared(cls, kind: type[Declaration]) -> dict[str, Declaration]:
        """Returns the settings that carry a declaration of this kind, by key."""
        found = {}
        for key, field in cls.dotted_fields().items():
            for declaration in field.metadata:
                if isinstance(declaration, kind):
                    found[key] = declaration
        return found

    @classmethod
    def dotted_keys(cls) -> list[str]:
        return list(cls.dotted_fields())


def _section_in(field: FieldInfo) -> type[Section] | None:
    for kind in (field.annotation, *get_args(field.annotation)):
        if isinstance(kind, type) and issubclass(kind, Section):
            return kind
    return None


def show(value: Any) -> str:
    """Spells a value as it would be typed on the command line."""
    if isinstance(value, str):
        return value
    return json.dumps(value, default=str, ensure_ascii=False, separators=(",", ":"))


def suggest(word: str, known: Iterable[str]) -> str:
    """Says which of the known words was probably meant, or lists them."""
    known = list(known)
    close = [name for name in known if name.endswith(f".{word}") or name.startswith(f"{word}.")]
    close = close or difflib.get_close_matches(word, known, n=1)
    if close:
        return f"did you mean {' or '.join(close[:3])}?"
    return f"choose from {', '.join(dict.fromkeys(name.split('.')[0] for name in known))}"


def _explain(section: type[Section], error: ValidationError, prefix: str) -> str:
    first = error.errors()[0]
    path = ".".join(map(str, first["loc"]))
    keys = section.dotted_fields()
    if first["type"] == "extra_forbidden":
        value = first["input"]
        while isinstance(value, dict) and value:
            name, value = next(iter(value.items()))
            path += f".{name}"
        return f"{prefix}{path}={show(value)}: there is no such setting; {suggest(path, keys)}"
    if first["type"] == "missing":
        return f"{prefix}{path} is missing; give it a value"
    if first["type"] == "model_type":
        setting = f"{prefix}{path}={show(first['input'])}"
        return f"{setting}: this is a group of settings; {suggest(path, keys)}"
    key = next((key for key in keys if is_under(path, key)), None)
    closest = _closest_form(error, key) if key else first
    value = show(closest["input"])
    reason = closest["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if key is None:
        return reason if first["type"] == "value_error" else f"{prefix}{path}={value}: {reason}"
    if closest["type"] == "list_type":
        reason += f", as in [{value}]"
    if closest["type"].startswith("greater") and NoneType in get_args(keys[key].annotation):
        reason += ", or null for none"
    return f"{prefix}{key}={value}: {reason}"


def _closest_form(error: ValidationError, key: str) -> Mapping[str, Any]:
    """A setting with several forms fails once per form. The one that came closest says most."""
    for failure in error.errors():
        is_of_key = is_under(".".join(map(str, failure["loc"])), key)
        if is_of_key and not failure["type"].endswith(("_type", "literal_error")):
            return failure
    return error.errors()[0]
