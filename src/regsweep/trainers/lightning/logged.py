"""The names under which a user's module logs its scores."""

import re
from collections.abc import Collection

from ...core.errors import InputError

_VALIDATION = ("validation", "valid", "val")


def find_logged(name: str, logged: Collection[str]) -> str | None:
    """Returns the name if it is logged, or else its only other spelling, such as `val/loss`."""
    if name in logged:
        return name
    alike = [other for other in logged if _words(other) == _words(name)]
    return alike[0] if len(alike) == 1 else None


def find_test_score(name: str, logged: Collection[str]) -> str:
    found = find_logged(name, logged)
    if found is None:
        raise InputError(
            f"test_step logs {', '.join(logged) or 'nothing'}, not {name}; "
            "set lightning.test_metric"
        )
    return found


def name_on_test(metric: str) -> str:
    stem = next((stem for stem in _VALIDATION if stem in metric), None)
    return metric.replace(stem, "test", 1) if stem else metric


def _words(name: str) -> set[str]:
    return {"val" if word in _VALIDATION else word for word in re.findall(r"[^\W_]+", name.lower())}
