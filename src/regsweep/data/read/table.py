"""Understands a table: its target, its inputs, and what divides its rows."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...config.data import DataConfig
from ...config.section import suggest
from ...core.errors import InputError
from ..description import Reading, shorten
from ..encode.table import TableEncoder
from ..source import MAIN, Source, origins
from ..table.cells import as_text, find_name, fold
from ..table.column import Column, select
from ..table.kinds import ColumnDetector, describe_strays, has_id_name, why_useless
from ..table.target import read_target
from .files import KEYS, find_all
from .limit import check_size
from .table_file import name_columns, read_table

_TOTAL = re.compile(r"(grand )?(totals?|sum):?")


@dataclass(frozen=True)
class _Roles:
    """The config's columns, by their names in the table."""

    target: str
    group: str | None
    time: str | None
    drop: list[str]
    keep: list[str]
    types: dict[str, str]


def read_table_source(config: DataConfig, given: pd.DataFrame | None) -> Source:
    """Reads the main table, or takes the given one, and then any validation and test files."""
    paths = find_all(config, needs_main=given is None)
    notes: list[str] = []
    if given is None:
        main = read_table(paths[MAIN], config, None, notes)
    else:
        check_size(8 * given.size, "the DataFrame", config)
        main = given.set_axis(name_columns(given.columns), axis=1)
    roles = _find_roles(config, list(main.columns))
    detector = ColumnDetector(_without_filler(main, notes), config)
    target_column = detector.column(roles.target, roles.types.get(roles.target))
    labelled = read_target(
        detector.table[roles.target], target_column, np.ones(len(detector.table), bool), config
    )
    columns, left_out = _choose_inputs(detector, labelled.is_present, roles, notes)
    reading = Reading(
        name=paths[MAIN].stem if given is None else "table",
        task=labelled.task,
        target=roles.target,
        classes=labelled.classes,
        columns={column.name: column.kind for column in columns},
        left_out=left_out,
        file_columns=tuple(main.columns),
    )
    needed = list(
        dict.fromkeys([*reading.columns, *filter(None, (roles.target, roles.group, roles.time))])
    )
    tables = {MAIN: detector.table[needed]}
    for origin in sorted(paths.keys() - {MAIN}):
        later = _without_filler(read_table(paths[origin], config, reading, []), notes)
        tables[origin] = select(later, needed, f"data.{KEYS[origin]}={paths[origin]}")
    return _assemble(
        tables, reading.model_copy(update={"notes": tuple(notes)}), columns, roles, detector
    )


def _find_roles(config: DataConfig, names: list[str]) -> _Roles:
    if len(names) < 2:
        raise InputError(
            f"the table has only one column, `{shorten(names)[:60]}`; "
            "set data.separator, or close a quote"
        )
    if config.target is None:
        raise InputError(
            f"data.target is not set; name the column to predict, one of {shorten(names)}"
        )
    find = partial(_find_column, names)
    return _Roles(
        target=find("target", config.target),
        group=None if config.group is None else find("group", config.group),
        time=None if config.time is None else find("time", config.time),
        drop=[find("drop", name) for name in config.drop],
        keep=[find("keep", name) for name in config.keep],
        types={find("types", name): kind for name, kind in config.types.items()},
    )


def _find_column(names: list[str], key: str, wanted: int | str) -> str:
    position = find_name(wanted, names)
    if position is not None:
        return names[position]
    if re.fullmatch(r"-?\d+", str(wanted)) and -len(names) <= int(wanted) < len(names):
        return names[int(wanted)]
    advice = suggest(str(wanted), names)
    if not advice.endswith("?"):
        advice = (
            f"give a position from 0, or one of {shorten(names)}; see data.header, data.skip_rows"
        )
    raise InputError(f"data.{key}={wanted}: there is no such column; {advice}")


def _without_filler(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drops blank rows, repeats of the header, and a last row of totals."""
    filler = np.union1d(
        _rows_like(table, [""] * table.shape[1]), _rows_like(table, list(table.columns))
    )
    table = table.reset_index(drop=True)
    table = table.drop(index=filler).reset_index(drop=True) if len(filler) else table
    if table.empty:
        raise InputError("the table has no rows of data; point data.path to one with rows in it")
    name, label = next(table.iloc[-1].dropna().items())
    if _TOTAL.fullmatch(fold(label)) and (table[name] == label).sum() == 1:
        notes.append(f"the last row, `{label}`, is taken for totals and left out")
        return table.iloc[:-1]
    return table


def _rows_like(table: pd.DataFrame, texts: list[str]) -> np.ndarray:
    rows = np.arange(len(table))
    for name, text in zip(table, texts, strict=True):
        if len(rows):
            rows = rows[as_text(table[name].iloc[rows]).fillna("").str.strip() == text]
    return rows


def _choose_inputs(
    detector: ColumnDetector, has_target: np.ndarray, roles: _Roles, notes: list[str]
) -> tuple[list[Column], dict[str, str]]:
    columns = []
    left_out = {}
    for name in detector.table.columns.drop(roles.target):
        if name in roles.drop:
            left_out[name] = "by data.drop"
            continue
        if name == roles.group and name not in roles.keep:
            left_out[name] = "the group"
            continue
        column = detector.column(name, roles.types.get(name))
        if name not in roles.keep and name not in roles.types:
            values = column.parse(detector.table[name])[has_target]
            reason = why_useless(name, column.kind, values)
            if reason:
                left_out[name] = reason
                continue
        if name not in roles.types:
            # Repeated numbers under a name such as store_id have no order.
            if column.kind == "number" and has_id_name(name):
                column = replace(column, kind="category")
            doubt = detector.doubt(column)
            if doubt:
                notes.append(doubt)
        columns.append(column)
    if not columns:
        reasons = shorten((f"{name} ({reason})" for name, reason in left_out.items()), 5)
        raise InputError(f"no column is left to learn from: {reasons}; name some in data.keep")
    return columns, left_out


def _assemble(
    tables: dict[int, pd.DataFrame],
    reading: Reading,
    columns: list[Column],
    roles: _Roles,
    detector: ColumnDetector,
) -> Source:
    raw = pd.concat(tables.values(), ignore_index=True)
    origin = origins({origin: len(table) for origin, table in tables.items()})
    target_column = detector.column(roles.target, roles.types.get(roles.target))
    target = read_target(raw[roles.target], target_column, origin == MAIN, detector.config)
    if not target.is_present.all():
        raw = raw[target.is_present].reset_index(drop=True)
        origin = origin[target.is_present]
    unlabelled = tables.keys() - set(np.unique(origin).tolist())
    if unlabelled:
        raise InputError(
            f"data.{KEYS[min(unlabelled)]}: no row has a value of {roles.target}; "
            "fill them in, or unset it"
        )
    notes = [*reading.notes, *target.notes]
    # In the order of their names, so that moving a column changes no result.
    columns = sorted(columns, key=lambda column: (fold(column.name), column.name))
    parsed = {column.name: _parse(column, raw[column.name], notes) for column in columns}
    groups = times = None
    if roles.group is not None:
        groups = _read_groups(raw[roles.group], detector)
    if roles.time is not None:
        times = detector.read_times(raw[roles.time], roles.types.get(roles.time))
    n_dropped = int((~target.is_present).sum())
    reading = reading.model_copy(update={"notes": tuple(notes), "n_dropped": n_dropped})
    fit = partial(TableEncoder.fit, tuple(columns), bins=detector.config.bins)
    return Source(reading, pd.DataFrame(parsed, copy=False), target.y, origin, fit, groups, times)


def _parse(column: Column, raw: pd.Series, notes: list[str]) -> Any:
    values = column.parse(raw)
    if isinstance(values, np.ndarray):
        strays = describe_strays(column, raw, values)
        if strays:
            notes.append(strays)
        n_infinite = np.isinf(values).sum()
        if n_infinite:
            notes.append(
                f"{column.name}: {n_infinite:,} infinite cells count as its most extreme values"
            )
    return values


def _read_groups(raw: pd.Series, detector: ColumnDetector) -> np.ndarray:
    words = detector.column(str(raw.name), "category").spelling.words(raw)
    # A row with no group is tied to no other row.
    return np.where(words == "", len(words.categories) + np.arange(len(raw)), words.codes)
