"""The Python API: `regsweep.sweep`, `regsweep.load` and `regsweep.load_model`."""

import os
import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .analysis.answer import answer_for
from .config.compose import load_config
from .config.data import kind_of
from .config.interpolation import escape
from .config.limits import MOST_CHOICES
from .config.overrides import spread
from .core.errors import InputError
from .data.load import Given
from .data.table.cells import find_name
from .data.table.names import flat_name, name_columns
from .export.model import Model
from .results import folder
from .study.terminal import Terminal

__all__ = ["Model", "Result", "load", "load_model", "sweep"]


class Result:
    """A finished sweep.

    Attributes:
        out: The results folder.
        settings: The recommended settings by dotted key, as `best.yaml` and `model` have them.
        answer: What to do, in words: `answer.headline`, `answer.sentences` and `answer.overrides`.
        summary: summary.json, as in `summary.verdict` and `summary.exported.test`.
        trials: trials.csv.
    """

    def __init__(self, out: Path) -> None:
        self.out = out.expanduser().resolve()
        self._study = folder.read_study(self.out)
        if self._study.summary is None:
            raise InputError(f"{out} holds a comparison; name the results folder of a sweep")
        self.summary = self._study.summary
        self.settings = dict(self.summary.exported.params)
        self.answer = answer_for(self._study)
        self.trials = pd.read_csv(self.out / folder.TRIALS)

    @cached_property
    def model(self) -> Model:
        """The exported model. It is loaded on first use, since that imports PyTorch."""
        if folder.read_study(self.out) != self._study:
            raise InputError(
                f"{self.out} now holds a later sweep; "
                f"load this one from its {folder.EARLIER}/ folder"
            )
        return Model(self.out)

    def __repr__(self) -> str:
        return f"<Result in {self.out}. {self.answer.headline} {self.answer.sentences[0]}>"


def sweep(
    data: Any = None,
    target: Any = None,
    *,
    settings: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    quiet: bool = False,
) -> Result:
    """Runs, resumes or extends a sweep, as `regsweep sweep` does.

    Args:
        data: A DataFrame, an array, or the path of a table, an .npz file or a folder of images.
            Without any, `settings` name the data.
        target: The name of a table's column, or a value for each row of a DataFrame or array.
        settings: What the command line takes as KEY=VALUE, such as {"search.trials": 32}.
        out: The results folder. By default it is under runs/.
        quiet: Prints nothing.

    Raises:
        InputError: The data or a setting cannot be used as given.
    """
    given, implied = _take_data(data, target)
    values = _take_settings(settings or {}) | escape(implied)
    if out is not None:
        values["out"] = os.fspath(out)
    config = load_config(values)
    with warnings.catch_warnings():
        # From Optuna's import of tqdm, in a notebook.
        warnings.filterwarnings("ignore", "IProgress not found")
        from .commands import sweep as workflow
        from .study.session import Request
    return Result(workflow.sweep(Request(config, Terminal(quiet), "regsweep.sweep(...)", given)))


def load(out: str | os.PathLike[str]) -> Result:
    """Returns the sweep that a results folder holds."""
    return Result(Path(out))


def load_model(path: str | os.PathLike[str]) -> Model:
    """Returns the exported model of a results folder, or of a model folder on its own."""
    return Model(Path(path))


def _take_data(data: Any, target: Any) -> tuple[Given, dict[str, Any]]:
    """Returns the rows that are in memory, and the settings that the arguments stand for."""
    if _is_column_label(target, data):
        target = flat_name(target)
    is_name = target is None or np.isscalar(target)
    named = {"data.target": _plain(target)} if is_name and target is not None else {}
    if data is None or isinstance(data, str | os.PathLike):
        if not is_name:
            raise InputError(
                "target holds values, but data is not in memory; "
                "give the name of the target's column"
            )
        if data is None:
            return None, named
        return None, named | {
            "data": kind_of(os.fspath(data)),
            "data.path": str(Path(data).expanduser()),
        }
    if isinstance(data, pd.DataFrame):
        table = data
        if not is_name:
            table, named = _join_target(data, target)
        return table, named | {"data": "table"}
    if is_name:
        raise InputError(
            f"target={target}: an array has no named columns; "
            "give a value per row, as in sweep(x, y)"
        )
    return (np.asarray(data), np.asarray(target)), {"data": "arrays"}


def _is_column_label(target: Any, data: Any) -> bool:
    """Tells a name of several levels, such as ("price", "mean"), from a value for each row."""
    if not isinstance(target, tuple):
        return False
    if isinstance(data, pd.DataFrame):
        return isinstance(data.columns, pd.MultiIndex) and len(target) == data.columns.nlevels
    return isinstance(data, str | os.PathLike) and all(isinstance(part, str) for part in target)


def _join_target(table: pd.DataFrame, target: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    if np.shape(target) not in ((len(table),), (len(table), 1)):
        raise InputError(
            f"target has shape {np.shape(target)}; give one value for each of the {len(table)} rows"
        )
    if isinstance(target, pd.Series | pd.DataFrame) and not target.index.equals(table.index):
        raise InputError(
            "target's index is not the table's; "
            "align them, or pass target.to_numpy() to go by position"
        )
    label, values = next(pd.DataFrame(target).items())
    name = flat_name(label) if isinstance(label, str | tuple) else "target"
    table = table.set_axis(name_columns(table.columns), axis=1)
    # Left among the inputs, such a column would give the answer away.
    if find_name(name, table.columns) is not None:
        raise InputError(
            f"the table already has a column {name}; "
            f"pass target={name!r}, or drop or rename that column"
        )
    return table.assign(**{name: values.array}), {"data.target": name}


def _take_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in settings.items():
        values |= {leaf: _plain(item) for leaf, item in spread(key, value).items()}
    return values


def _plain(value: Any) -> Any:
    """Returns a value as a YAML file would give it."""
    if isinstance(value, range) and value[MOST_CHOICES:]:
        raise InputError(f"a setting is {value}; the limit is {MOST_CHOICES:,} values")
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
