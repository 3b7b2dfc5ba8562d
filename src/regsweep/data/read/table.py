"""Understands a table: its target, its inputs, and what divides its rows."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import union_categoricals

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import Dependence, Reading, shorten
from ..encode.table import TableEncoder
from ..source import MAIN, Source, origins
from ..split.dependence import Evidence, find_dependence
from ..table.adapt import adapt_columns
from ..table.cells import fold
from ..table.column import Column, ParsedColumn, parse_columns, to_rows
from ..table.kinds import ColumnDetector
from ..table.names import name_columns, select
from ..table.strays import describe_strays, refuse_mostly_strays
from ..table.target import Target, read_target
from .files import KEYS, find_all
from .filler import without_filler
from .inputs import Inputs, choose_inputs
from .limit import check_size, check_width
from .roles import Roles, find_roles
from .table_file import read_table


def read_table_source(config: DataConfig, given: pd.DataFrame | None) -> Source:
    """Reads the main table, or takes the given one, and then any validation and test files."""
    source = _read_source(config, given)
    pa.default_memory_pool().release_unused()  # or the raw text's memory would add to the peak
    return source


def _read_source(config: DataConfig, given: pd.DataFrame | None) -> Source:
    paths = find_all(config, needs_main=given is None)
    notes: list[str] = []
    main = read_table(paths[MAIN], config, None, notes) if given is None else _take(given, config)
    names = list(main.columns)
    main = _with_index_as_columns(without_filler(main, notes))
    roles = find_roles(config, names, list(main.columns[len(names) :]))
    detector = ColumnDetector(main, config)
    is_main = np.ones(len(main), bool)
    target = read_target(main[roles.target], is_main, detector, roles.types.get(roles.target))
    labelled = _keep_rows(main, target.is_present)
    inputs = choose_inputs(detector, labelled, names, roles)
    notes += [detector.doubts[name] for name in _doubted(inputs, detector, roles)]
    dependence = _find_dependence(inputs, target, roles, config)
    if dependence and dependence.is_applied:
        roles = _apply(dependence, roles, inputs)
    if not inputs.columns:
        reasons = shorten((f"{name} ({reason})" for name, reason in inputs.left_out.items()), 5)
        raise InputError(f"no column is left to learn from: {reasons}; name some in data.keep")
    reading = Reading(
        name=paths[MAIN].stem if given is None else "table",
        task=target.task,
        target=roles.target,
        classes=target.classes,
        columns={name: column.kind for name, column in inputs.columns.items()},
        left_out=inputs.left_out,
        file_columns=tuple(names),
        dependences=(dependence,) if dependence else (),
    )
    tables = {MAIN: main}
    for origin in sorted(paths.keys() - {MAIN}):
        tables[origin] = _read_later(origin, paths[origin], reading, roles, config, notes)
    reading = reading.model_copy(update={"notes": tuple(notes)})
    return _assemble(tables, reading, inputs, roles, detector)


def _take(given: pd.DataFrame, config: DataConfig) -> pd.DataFrame:
    check_width(given.shape[1], "the DataFrame")
    check_size(8 * given.size, "the DataFrame", config)
    return given.set_axis(name_columns(given.columns), axis=1)


def _with_index_as_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Appends the index's levels that have a name or hold dates, so that rows can split by them."""
    levels = {}
    for position, label in enumerate(table.index.names):
        values = table.index.get_level_values(position)
        name = name_columns(["index" if label is None else label])[0]
        if name not in table.columns and (label is not None or values.dtype.kind == "M"):
            levels[name] = values.array
    table = table.reset_index(drop=True)
    return pd.concat([table, pd.DataFrame(levels)], axis=1) if levels else table


def _keep_rows(table: pd.DataFrame, is_kept: np.ndarray) -> pd.DataFrame:
    return table if is_kept.all() else table[is_kept].reset_index(drop=True)


def _doubted(inputs: Inputs, detector: ColumnDetector, roles: Roles) -> list[str]:
    """Returns the inputs, and the columns left out as useless, whose kind needs a note."""
    shown = (inputs.columns.keys() | inputs.left_out.keys()) - roles.drop - {roles.group}
    return [name for name in detector.doubts if name in shown]


def _find_dependence(
    inputs: Inputs, target: Target, roles: Roles, config: DataConfig
) -> Dependence | None:
    if roles.group is not None or roles.time is not None:
        return None
    read = {
        name: (column.kind, inputs.parsed[name].values) for name, column in inputs.columns.items()
    }
    evidence = Evidence(
        inputs=read,
        bystanders=inputs.bystanders,
        y=target.y,
        is_regression=target.task == "regression",
    )
    return find_dependence(evidence, config, settled=roles.keep | roles.drop)


def _apply(dependence: Dependence, roles: Roles, inputs: Inputs) -> Roles:
    if dependence.key == "time":
        return replace(roles, time=dependence.column)
    if dependence.column in inputs.columns:
        inputs.leave_out(dependence.column, "the group")
    return replace(roles, group=dependence.column)


def _read_later(
    origin: int, path: Path, reading: Reading, roles: Roles, config: DataConfig, notes: list[str]
) -> pd.DataFrame:
    table = without_filler(read_table(path, config, reading, []), notes)
    needed = dict.fromkeys([*reading.columns, *_special_columns(roles)])
    return select(table.reset_index(drop=True), list(needed), f"data.{KEYS[origin]}={path}")


def _special_columns(roles: Roles) -> list[str]:
    names = dict.fromkeys([roles.target, roles.group, roles.time])
    return [name for name in names if name is not None]


def _assemble(
    tables: dict[int, pd.DataFrame],
    reading: Reading,
    inputs: Inputs,
    roles: Roles,
    detector: ColumnDetector,
) -> Source:
    special = [table[_special_columns(roles)] for table in tables.values()]
    raw = pd.concat(special, ignore_index=True)
    origin_of = origins({origin: len(table) for origin, table in tables.items()})
    target = read_target(
        raw[roles.target], origin_of == MAIN, detector, roles.types.get(roles.target)
    )
    # In the order of their names, so that moving a column changes no result.
    columns = sorted(inputs.columns.values(), key=lambda column: (fold(column.name), column.name))
    files = [[inputs.parsed[column.name] for column in columns]]
    for origin in sorted(tables.keys() - {MAIN}):
        labelled = _keep_rows(tables[origin], target.is_present[origin_of == origin])
        files.append(_parse_later(columns, labelled, f"data.{KEYS[origin]}", roles.target))
    parsed = list(map(_join, zip(*files, strict=True)))
    notes = [*reading.notes, *target.notes]
    for column, cells in zip(columns, parsed, strict=True):
        notes += describe_strays(column, cells)
    raw = _keep_rows(raw, target.is_present)
    groups = times = None
    if roles.group is not None:
        groups = _read_groups(raw[roles.group], detector)
    if roles.time is not None:
        times = detector.read_times(raw[roles.time], roles.types.get(roles.time))
    n_dropped = int((~target.is_present).sum())
    return Source(
        reading.model_copy(update={"notes": tuple(notes), "n_dropped": n_dropped}),
        to_rows(columns, parsed),
        target.y,
        origin_of[target.is_present],
        partial(TableEncoder.fit, tuple(columns), bins=detector.config.bins),
        groups,
        times,
        time_column=roles.time,
    )


def _parse_later(
    columns: list[Column], labelled: pd.DataFrame, key: str, target: str
) -> list[ParsedColumn]:
    if labelled.empty:
        raise InputError(f"{key}: no row has a value of {target}; fill them in, or unset it")
    table = labelled[[column.name for column in columns]]
    columns = adapt_columns(columns, table)
    parsed = parse_columns(columns, table)
    for column, cells in zip(columns, parsed, strict=True):
        refuse_mostly_strays(column, cells, key)
    return parsed


def _join(parts: tuple[ParsedColumn, ...]) -> ParsedColumn:
    if len(parts) == 1:
        return parts[0]
    values = [part.values for part in parts]
    if isinstance(values[0], pd.Categorical):
        return ParsedColumn(union_categoricals(values, sort_categories=True), [])
    return ParsedColumn(np.concatenate(values), [text for part in parts for text in part.strays])


def _read_groups(raw: pd.Series, detector: ColumnDetector) -> np.ndarray:
    words = detector.column(str(raw.name), "category").spelling.words(raw)
    # A row with no group is tied to no other row.
    return np.where(words == "", len(words.categories) + np.arange(len(raw)), words.codes)
