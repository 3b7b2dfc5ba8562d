"""A cohort: members that are trained together, and what they must have in common."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from .declarations import PerMember
from .keys import assign
from .member import Member
from .training import Setting

PER_MEMBER_KEYS = tuple(Setting.declared(PerMember))

Value = TypeVar("Value")


def shared_settings(setting: Setting) -> str:
    """Spells the whole setting, less the keys that are declared to vary by member.

    So a new key that nobody thought of here costs speed, and never a wrong result.
    """
    excluded: dict[str, bool] = {}
    for key in PER_MEMBER_KEYS:
        assign(excluded, key, True)
    return setting.model_dump_json(exclude=excluded)


class Cohort:
    """Gives its members' settings either one by one, or once it has seen that all agree."""

    def __init__(self, members: Sequence[Member]) -> None:
        self.members = tuple(members)

    def __len__(self) -> int:
        return len(self.members)

    def each(self, read: Callable[[Setting], Value]) -> list[Value]:
        return [read(member.setting) for member in self.members]

    def shared(self, read: Callable[[Setting], Value]) -> Value:
        return agreed(self.each(read))

    def only_member(self) -> Member:
        """Is for a network that trains alone."""
        (member,) = self.members
        return member


def agreed(values: Sequence[Value]) -> Value:
    """Returns the value that all members have. Raises, so that none trains with another's."""
    first, *others = values
    for other in others:
        if other != first:
            raise ValueError(f"members of one cohort must agree, but have {first!r} and {other!r}")
    return first
