"""Names layers of a user's module by pattern, such as `encoder` or `blocks.*.attention`."""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase

from ...config.regularisers import RegConfig
from ...core.errors import InputError

NO_LAYER_FOR_MAX_NORM = (
    "reg.max_norm has no effect: it limits linear, convolution, attention and recurrent layers "
    "without spectral normalisation, and none is there or included; set reg.max_norm=null"
)


def is_named(name: str, patterns: Iterable[str]) -> bool:
    """Says whether a pattern names this layer or parameter, or a module that holds it."""
    name = name.replace("_orig_mod.", "")  # what `torch.compile` puts in
    return any(fnmatchcase(f"{name}.", f"{pattern}.*") for pattern in patterns)


def is_included(name: str, reg: RegConfig) -> bool:
    """Says whether regularisers act on a layer or parameter."""
    if reg.include and not is_named(name, reg.include):
        return False
    return not is_named(name, reg.exclude)


def value_by_name(name: str, values: Mapping[str, float], default: float) -> float:
    """Returns the value of the longest pattern that names a layer."""
    patterns = [pattern for pattern in values if is_named(name, [pattern])]
    if not patterns:
        return default
    return values[max(patterns, key=len)]


def refuse_unmatched(key: str, patterns: Iterable[str], names: Collection[str]) -> None:
    for pattern in patterns:
        if not any(is_named(name, [pattern]) for name in names):
            examples = ", ".join(list(names)[:12]) or "none"
            raise InputError(
                f"{key}: {pattern} names no layer that it could act on; those are {examples}"
                f"{', ...' if len(names) > 12 else ''}"
            )
