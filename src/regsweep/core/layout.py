"""What an encoder tells a network about its inputs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ColumnSpan:
    """The inputs, from `start` up to `stop`, that encode one column of a table.

    Attributes:
        kind: `number`, `boolean`, `date` or `category`.
    """

    name: str
    kind: str
    start: int
    stop: int


@dataclass(frozen=True)
class InputLayout:
    """The form of one encoded row. Folds share the shape, but each has its own columns.

    Attributes:
        columns: Empty for images, and for arrays that are passed on as stored.
    """

    shape: tuple[int, ...]
    columns: tuple[ColumnSpan, ...] = ()
