"""The config groups, such as `model`, and the words that choose an option in one."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from .data import kind_of
from .files import is_yaml
from .interpolation import resolve_variables
from .multirun import advise_on_sweep
from .section import suggest

GROUPS = ("data", "model", "space", "search", "executor", "compare", "scale", "experiment")


def split_choices(values: Mapping[str, Any]) -> tuple[dict[str, str], dict[str, Any]]:
    """Returns the options that some values choose by group, and the rest of the values.

    `model=net.py:Net` and `data=rows.csv` are short for an option and a value.
    """
    choices: dict[str, str] = {}
    rest: dict[str, Any] = {}
    for key, value in values.items():
        group = key.removesuffix(".name")
        if group not in GROUPS:
            rest["project.path" if key == "project" else key] = value
            continue
        if value is None:
            continue
        text = resolve_variables(key, str(value))
        literal = re.sub(r"\$\{.*?\}", "", text)
        if group in ("model", "data") and (":" in literal or literal.endswith(".py")):
            choices[group] = "own"
            rest[f"{group}.source"] = text
        elif key == "data" and re.search(r"[./]", literal) and not is_yaml(literal):
            choices[group] = kind_of(text)
            rest["data.path"] = text
        else:
            choices[group] = text
    for group in ("model", "data"):
        if rest.get(f"{group}.source"):
            choices.setdefault(group, "own")
    return choices, rest


def list_options(group: str, folders: Iterable[Path]) -> list[str]:
    options = {path.stem for folder in folders for path in folder.glob(f"{group}/*.yaml")}
    return sorted(options - {"base"})


def has_option(group: str, option: str, folders: Iterable[Path]) -> bool:
    return option != "base" and any((at / group / f"{option}.yaml").is_file() for at in folders)


def check_option(group: str, option: str, folders: list[Path]) -> None:
    if has_option(group, option, folders):
        return
    if re.search(r",|^\w+\(.*\)$", option):
        raise InputError(f"{group}={option}: {advise_on_sweep(group, option)}")
    advice = suggest(option, list_options(group, folders))
    raise InputError(f"{group}={option}: there is no such {group}; {advice}")
