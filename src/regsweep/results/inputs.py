"""What a user's own code was seen to depend on while it ran: `study/inputs.json`.

A fingerprint is made before anything runs, so it cannot cover a module that is imported by a
computed name or a file that the code opens. A study is reused only if these are unchanged too.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from ..config import Config
from ..config.keys import is_under, lookup
from ..config.member import Member
from ..config.space import Choices
from ..core.contents import has_digest
from ..core.files import absolute
from ..core.record import Record
from . import folder


class FirstEpoch(Record):
    """A member's scores after one epoch. Training it again shows changes that no file does."""

    member: Member
    scores: tuple[float, ...]


class Inputs(Record):
    """All that the code was seen to depend on, besides what the fingerprint covers.

    Attributes:
        files: The SHA-256 of each file, by its path: from the working directory, if it is in it.
        carried: Where `study/code` has a copy of those files that a model needs, by the same path.
        withheld: Those that it needs, but which seem to hold a secret.
    """

    files: dict[str, str] = Field(default_factory=dict)
    carried: dict[str, str] = Field(default_factory=dict)
    withheld: tuple[str, ...] = ()
    first_epoch: FirstEpoch | None = None

    def list_changed_files(self) -> list[str]:
        return [name for name, digest in self.files.items() if not has_digest(Path(name), digest)]


def read_inputs(out: Path) -> Inputs | None:
    try:
        return Inputs.model_validate_json((out / folder.INPUTS).read_bytes())
    except (OSError, ValidationError):
        return None


def list_named_paths(config: Config, key: str) -> list[Path]:
    """Returns the files and folders named at any depth under a key, or by a search of it."""
    values = [lookup(config.model_dump(), key)]
    for searched, dimension in config.space.dimensions.items():
        if is_under(searched, key) and isinstance(dimension, Choices):
            values.append(dimension.choices)
    paths = [absolute(text) for text in _list_texts(values) if text]
    return [path for path in paths if os.path.exists(path)]  # noqa: PTH110 (any text)


def _list_texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _list_texts(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _list_texts(item)
