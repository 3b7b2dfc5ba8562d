"""Brings records of an earlier format up to today's, in memory. Stored files never change."""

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
    3: {"confirm.effects": False, "confirm.extra_seeds": 0},
}


def migrate(tree: dict[str, Any]) -> dict[str, Any]:
    for later in range(tree["format"] + 1, FORMAT + 1):
        for key, value in _ADDED[later].items():
            assign(tree["config"], key, value)
    runs = [migrate_training_record(run) for run in tree["runs"]]
    return tree | {"format": FORMAT, "runs": runs}


def migrate_training_record(record: dict[str, Any]) -> dict[str, Any]:
    """Migrates a run, or a member's progress. Up to format 2, max-norm had a field of its own."""
    if "max_norm_bound" not in record:
        return record
    migrated = dict(record)
    migrated["bound"] = ["reg.max_norm"] if migrated.pop("max_norm_bound") else []
    return migrated
