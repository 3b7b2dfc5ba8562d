"""Puts the config files in order, by Hydra's rules for `defaults` lists and `@package` headers.

Hydra is given one defaults list: conf/config.yaml and its groups, the user's config.yaml, the scale
and experiment, and then each `--config` file. It answers with every file that those bring in, in
order. They stay separate layers, because a later `space.KEY` amends or replaces an earlier one,
and because a value that was set by hand takes its key out of the search.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.types import RunMode

from ..core.errors import InputError
from .files import ConfigFile, read_file
from .groups import GROUPS, check_option, has_option, split_choices
from .hydra_calls import quote, search_path, separate_hydra

_PRIMARY = "_regsweep"
_FOLDER = "_regsweep_folder"
# It sets nothing, and marks where the layers that are set by hand begin.
_BY_HAND = "_regsweep_by_hand"


@dataclass(frozen=True)
class Layer:
    """What one file, or the command line, sets.

    Attributes:
        choices: The options that it chooses for groups.
        group: The group that it is an option of.
    """

    values: dict[str, Any]
    choices: dict[str, str]
    path: Path | None = None
    group: str | None = None
    is_by_hand: bool = False


class Stack:
    """A user's config folder and files, on top of the built-in ones.

    Attributes:
        folders: Where options and included files are looked for, in order.
        named_groups: The groups that the user's defaults lists name.
    """

    def __init__(self, conf: Path, config_dir: Path | None, files: Sequence[ConfigFile]) -> None:
        if config_dir and not config_dir.is_dir():
            raise InputError(f"--config-dir {config_dir}: there is no such folder")
        beside = [file.path.parent for file in files if file.path and file.defaults]
        folders = [folder.resolve() for folder in (config_dir, *beside) if folder]
        self.folders = [*dict.fromkeys(folders), conf]
        self.named_groups: set[str] = set()

        builtin = read_file(conf / "config.yaml")
        self._layers = {_PRIMARY: Layer(builtin.values, {}, builtin.path), _BY_HAND: Layer({}, {})}
        self._lists: dict[str, list[Any]] = {_BY_HAND: []}
        # The groups that have the place that conf/config.yaml gives them, with their options.
        self._options: dict[str, Any] = {"scale": None, "experiment": None}
        for entry in builtin.defaults:
            if isinstance(entry, dict):
                self._options |= entry

        in_folder = ConfigFile({})
        if config_dir and (config_dir / "config.yaml").is_file():
            in_folder = read_file(config_dir / "config.yaml")
        self._add(_FOLDER, in_folder)
        names = [f"_regsweep_file_{index}" for index in range(len(files))]
        for name, file in zip(names, files, strict=True):
            self._add(name, file)
        overlays = ("scale", "experiment")
        early = [{group: self._options[group]} for group in self._options if group not in overlays]
        late = [{group: self._options[group]} for group in overlays if group in self._options]
        self._lists[_PRIMARY] = ["_self_", *early, _FOLDER, *late, _BY_HAND, *names]

    def has_group(self, name: str) -> bool:
        """Says whether the user has a config group of this name, besides regsweep's."""
        return any(next(folder.glob(f"{name}/*.yaml"), None) for folder in self.folders[:-1])

    def first_look(self) -> list[Layer]:
        """Returns the layers that may choose options, before any is chosen."""
        has_includes = any(self._lists[name] for name in self._lists if name != _PRIMARY)
        return self.order({}) if has_includes else list(self._layers.values())

    def order(self, choices: Mapping[str, str]) -> list[Layer]:
        """Returns the layers, first to last, with these options in place of the default ones."""
        for group, option in choices.items():
            check_option(group, option, self.folders)
        # The built-in files do not change while we run; a user's may.
        ask = _ask_hydra if len(self.folders) > 1 else _ask_hydra_once
        try:
            entries = ask(json.dumps(self._lists), tuple(self.folders), tuple(choices.items()))
        except InputError as error:
            raise InputError(self._name_files(str(error))) from None
        layers = []
        is_by_hand = False
        for name, package in entries:
            is_by_hand = is_by_hand or name == _BY_HAND
            layers.append(self._layers.get(name) or self._read(name, package, is_by_hand))
        return layers

    def _name_files(self, message: str) -> str:
        for name, layer in self._layers.items():
            message = message.replace(f"'{name}'", str(layer.path))
        if "more than once" in message or "Multiple values" in message:
            message += "; in an included file, write `override GROUP: OPTION`"
        return message

    def _add(self, name: str, file: ConfigFile) -> None:
        """Takes in a file at the top of the stack.

        Its `defaults` may name one of regsweep's groups without `override`. A built-in option
        holds defaults, so it keeps its early place. So does any that nothing precedes.
        """
        kept: list[Any] = []
        chosen = {}
        for entry in file.defaults:
            group, option = _as_choice(entry)
            if group not in GROUPS or "${" in str(option):
                kept.append(entry)
                continue
            self.named_groups.add(group)
            if option is None:
                continue
            if kept and group in self._options and has_option(group, option, self.folders[:-1]):
                del self._options[group]
                kept.append({group: option})
            elif name == _FOLDER and group in self._options:
                check_option(group, option, self.folders)
                self._options[group] = option
            else:
                chosen[group] = option
        choices, values = split_choices(file.values)
        self._layers[name] = Layer(values, chosen | choices, file.path, is_by_hand=name != _FOLDER)
        self._lists[name] = [] if kept == ["_self_"] else kept

    def _read(self, name: str, package: str, is_by_hand: bool) -> Layer:
        file_name = name if name.endswith(".yaml") else f"{name}.yaml"
        paths = [folder / file_name for folder in self.folders if (folder / file_name).is_file()]
        if not paths:
            raise InputError(f"defaults: {name} is no file in {', '.join(map(str, self.folders))}")
        values = read_file(paths[0], package).values
        group = name.partition("/")[0]
        if group in GROUPS:
            return Layer(values, {}, paths[0], group)
        if len(paths) > 1 and not paths[1].is_relative_to(self.folders[-1]):
            raise InputError(f"defaults: {name} could be {paths[0]} or {paths[1]}; rename one")
        choices, values = split_choices(values)
        return Layer(values, choices, paths[0], is_by_hand=is_by_hand)


def _as_choice(entry: Any) -> tuple[str | None, str | None]:
    """Returns the group and option of an entry such as `override /model: wide`."""
    if not isinstance(entry, dict) or len(entry) != 1:
        return None, None
    ((key, option),) = entry.items()
    *keywords, group = str(key).split()
    if "optional" in keywords or isinstance(option, list):
        return None, None
    return group.lstrip("/"), None if option is None else str(option)


def _ask_hydra(
    lists: str, folders: tuple[Path, ...], choices: tuple[tuple[str, str], ...]
) -> list[tuple[str, str]]:
    """Returns the name and package of each config, in order. `lists` is JSON, so that it hashes."""
    with separate_hydra("the config"):
        for name, defaults in json.loads(lists).items():
            ConfigStore.instance().store(name, {"defaults": defaults})
        loader = GlobalHydra.instance().config_loader()
        words = [search_path(folders)]
        words += [f"{group}={quote(option)}" for group, option in choices if group in GROUPS]
        result = loader.compute_defaults_list(_PRIMARY, words, RunMode.RUN)
        others = [(group, option) for group, option in choices if group not in GROUPS]
        if others:
            for group, option in others:
                sign = "" if group in result.overrides.known_choices else "+"
                words.append(f"{sign}{group}={quote(option)}")
            result = loader.compute_defaults_list(_PRIMARY, words, RunMode.RUN)
    entries = [(str(entry.config_path), entry.package or "") for entry in result.defaults]
    return [(name, package) for name, package in entries if not name.startswith("hydra/")]


_ask_hydra_once = lru_cache(_ask_hydra)
