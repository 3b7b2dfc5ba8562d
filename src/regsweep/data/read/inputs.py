"""Chooses the columns of a table that a model learns from."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from ...core.errors import InputError
from ..table.column import MOST_KNOWN_STRAYS, Column, ParsedColumn, parse_columns
from ..table.kinds import ColumnDetector
from ..table.strays import refuse_mostly_strays
from ..table.useless import AN_ID, has_id_name, why_useless
from .limit import check_width
from .roles import Roles


@dataclass
class Inputs:
    """The main table's columns, as read in the rows that have a target.

    Attributes:
        parsed: The cells of each of `columns`.
        left_out: The reason for each column that is not an input.
        bystanders: The kind and cells of left-out columns that may still tie rows together.
    """

    columns: dict[str, Column] = field(default_factory=dict)
    parsed: dict[str, ParsedColumn] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    bystanders: dict[str, tuple[str, Any]] = field(default_factory=dict)

    def leave_out(self, name: str, reason: str) -> None:
        self.columns.pop(name, None)
        self.parsed.pop(name, None)
        self.left_out[name] = reason


def choose_inputs(
    detector: ColumnDetector, labelled: pd.DataFrame, names: list[str], roles: Roles
) -> Inputs:
    """Reads the named columns of `labelled`. Its other columns stand for a DataFrame's index."""
    inputs = Inputs()
    for name in names:
        if name in roles.drop:
            inputs.left_out[name] = "by data.drop"
        elif name == roles.group and name not in roles.keep:
            inputs.left_out[name] = "the group"
        elif name != roles.target:
            inputs.columns[name] = detector.column(name, roles.types.get(name))
    columns = list(inputs.columns.values())
    check_width(sum(column.length for column in columns), "the table, with its lists spread out,")
    parsed = parse_columns(columns, labelled[list(inputs.columns)])
    for column, cells in zip(columns, parsed, strict=True):
        inputs.parsed[column.name] = cells
        _settle(inputs, column, detector, labelled, roles)
    for name in sorted(roles.drop | (set(labelled.columns) - set(names))):
        with suppress(InputError):  # a dropped column need not be readable
            column = detector.column(name)
            if name not in detector.nested and name != roles.target:
                inputs.bystanders[name] = column.kind, column.parse(labelled[name])
    inputs.left_out = {name: inputs.left_out[name] for name in names if name in inputs.left_out}
    return inputs


def _settle(
    inputs: Inputs, column: Column, detector: ColumnDetector, labelled: pd.DataFrame, roles: Roles
) -> None:
    """Leaves a column out, or mends its kind, now that its cells have been read."""
    name = column.name
    cells = inputs.parsed[name]
    refuse_mostly_strays(column, cells, "the table")
    is_asked_for = name in roles.keep or name in roles.types
    reason = None if is_asked_for else why_useless(column, cells)
    if reason and name in detector.nested and column.kind != "list":
        reason = "nested values other than lists of numbers of one length"
    if reason == AN_ID:
        inputs.bystanders[name] = column.kind, cells.values
    if reason:
        inputs.leave_out(name, reason)
    elif column.kind == "number" and name not in roles.types and has_id_name(name):
        # Repeated numbers under a name such as store_id have no order.
        inputs.columns[name] = detector.column(name, "category")
        inputs.parsed[name] = ParsedColumn(inputs.columns[name].parse(labelled[name]), [])
    elif cells.strays:
        known = sorted(set(cells.strays))[:MOST_KNOWN_STRAYS]
        inputs.columns[name] = replace(column, known_strays=tuple(known))
