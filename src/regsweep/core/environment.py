"""References to environment variables in a user's arguments, which keep secrets out of records.

    >>> expand({"url": "https://me:${oc.env:PASSWORD}@host"})
    {'url': 'https://me:hunter22@host'}
    >>> conceal("cannot reach https://me:hunter22@host")
    'cannot reach https://me:${oc.env:PASSWORD}@host'

The spelling is OmegaConf's. Workers and exported models have no OmegaConf, so the config reduces
every interpolation to a value or to this one form.
"""

import os
import re
from collections.abc import Callable, MutableMapping
from copy import copy
from typing import Any
from urllib.parse import quote

from .errors import InputError

REFERENCE = re.compile(r"\$\{oc\.env:(?P<name>\w+)(?:,(?:(?P<null>null)|'(?P<default>[^']*)'))?\}")
# A shorter value is no secret, and would be found in every message.
_SHORTEST_CONCEALED = 4
# The variables that this process has expanded, by value.
_expanded: dict[str, str] = {}


def expand(tree: Any) -> Any:
    """Returns a copy of a text or container, with the value in place of each reference."""
    return map_texts(tree, _expand_text)


def conceal(tree: Any) -> Any:
    """Returns a copy of a text or container, with the reference in place of each expanded value."""
    return map_texts(tree, _conceal_text) if _expanded else tree


def map_texts(tree: Any, change: Callable[[str], Any]) -> Any:
    """Returns a copy of nested mappings and lists, with each text in them changed."""
    if isinstance(tree, str):
        return change(tree)
    if isinstance(tree, MutableMapping):
        changed = copy(tree)
        for key, value in tree.items():
            changed[key] = map_texts(value, change)
        return changed
    if type(tree) in (list, tuple):
        return type(tree)(map_texts(item, change) for item in tree)
    return tree


def _expand_text(text: str) -> str | None:
    whole = REFERENCE.fullmatch(text)
    if whole:
        return _read(whole)
    if not REFERENCE.search(text):
        return text
    return REFERENCE.sub(lambda reference: str(_read(reference)), text)


def _read(reference: re.Match[str]) -> str | None:
    name = reference["name"]
    if name in os.environ:
        value = os.environ[name]
        if len(value) >= _SHORTEST_CONCEALED:
            # Libraries also write a value into a URL, or with its backslashes doubled.
            for spelling in (value, quote(value, safe=""), repr(value)[1:-1]):
                _expanded[spelling] = name
        return value
    if reference["null"] or reference["default"] is not None:
        return reference["default"]
    raise InputError(
        f"an argument refers to {reference[0]}, but that environment variable is not set; "
        f"set {name} wherever your model is trained or loaded"
    )


def _conceal_text(text: str) -> str:
    values = "|".join(map(re.escape, sorted(_expanded, key=len, reverse=True)))

    def to_reference(found: re.Match[str]) -> str:
        return found[0] if found["name"] else f"${{oc.env:{_expanded[found[0]]}}}"

    if not re.search(values, text):
        return text
    return re.sub(f"{REFERENCE.pattern}|{values}", to_reference, text)
