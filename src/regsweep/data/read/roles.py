"""Finds the columns that the config names."""

import re
from dataclasses import dataclass
from functools import partial

from ...config.data import DataConfig
from ...config.section import suggest
from ...core.errors import InputError
from ..description import shorten
from ..table.cells import find_name


@dataclass(frozen=True)
class Roles:
    """The config's columns, by their names in the table."""

    target: str
    group: str | None
    time: str | None
    drop: set[str]
    keep: set[str]
    types: dict[str, str]


def find_roles(config: DataConfig, names: list[str], index_names: list[str]) -> Roles:
    """A DataFrame's index can be named like a column, but has no position."""
    if len(names) < 2:
        raise InputError(
            f"the table has only one column, `{shorten(names)[:60]}`; "
            "set data.separator, or close a quote"
        )
    if config.target is None:
        raise InputError(
            f"data.target is not set; name the column to predict, one of {shorten(names)}"
        )
    find = partial(_find_column, names, [])
    find_with_index = partial(_find_column, names, index_names)
    group = config.named_group
    time = config.named_time
    return Roles(
        target=find("target", config.target),
        group=None if group is None else find_with_index("group", group),
        time=None if time is None else find_with_index("time", time),
        drop={find("drop", name) for name in config.drop},
        keep={find("keep", name) for name in config.keep},
        types={find("types", name): kind for name, kind in config.types.items()},
    )


def _find_column(names: list[str], others: list[str], key: str, wanted: int | str) -> str:
    position = find_name(wanted, names + others)
    if position is not None:
        return (names + others)[position]
    if re.fullmatch(r"-?\d+", str(wanted)) and -len(names) <= int(wanted) < len(names):
        return names[int(wanted)]
    advice = suggest(str(wanted), names)
    if not advice.endswith("?"):
        advice = (
            f"give a position from 0, or one of {shorten(names)}; see data.header, data.skip_rows"
        )
    raise InputError(f"data.{key}={wanted}: there is no such column; {advice}")
