"""Brings a study.json of an earlier format up to today's, in memory. The stored file is never changed."""

from typing import Any

from ..config.keys import assign
from .study import FORMAT

# The settings that each format added, with the values under which earlier studies ran.
_ADDED: dict[int, dict[str, Any]] = {
    2: {
        "data.rotate": False,
        "search.leeway": 0.0,
        "train.bootstrap": False,
        "compare.along": {},
        "compare.refit": False,
    },
}


def migrate(tree: dict[str, Any]) -> dict[str, Any]:
    for later in range(tree["format"] + 1, FORMAT + 1):
        for key, value in _ADDED[later].items():
            assign(tree["config"], key, value)
    return tree | {"format": FORMAT}
