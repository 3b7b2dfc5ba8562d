"""Refuses a YAML file that is huge, or that its aliases would make huge, before it is loaded."""

from functools import lru_cache
from pathlib import Path

import yaml

from ..core.errors import InputError

MOST_BYTES = 1_000_000
MOST_REPEATED_VALUES = 10_000
MOST_LEVELS = 50
_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_bounded(path: Path) -> bytes:
    """Returns a YAML file's bytes, which any loader can then take in little time and memory."""
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} is too large for a config: the limit is {MOST_BYTES:,} bytes")
    excess = _find_excess(content)
    if excess:
        raise InputError(f"{path} is too large for a config: {excess}")
    return content


@lru_cache
def _find_excess(content: bytes) -> str | None:
    """Counts the parser's events, so that nothing is expanded."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    n_values = n_repeated = 0
    for event in yaml.parse(content, _PARSER):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                return f"the alias *{event.anchor} holds itself"
            n_values += sizes.get(event.anchor, 1)
            n_repeated += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            n_values += 1
            sizes[event.anchor] = 1 + len(event.value) // 1_000
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, n_values))
            n_values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, n_before = opened.pop()
            sizes[anchor] = n_values - n_before
        if n_repeated > MOST_REPEATED_VALUES:
            return f"its aliases repeat more than {MOST_REPEATED_VALUES:,} values"
        if len(opened) > MOST_LEVELS:
            return f"it is nested more than {MOST_LEVELS} deep"
    return None
