"""Composes conf/, a user's config folder and overrides into a validated Config."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra import compose, initialize, version
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from ..core.errors import InputError
from ..core.package import PACKAGE
from .auto import CONVNET_HIDDEN, FALLBACKS
from .catalogue import OFF, regulariser_of
from .data import kind_of
from .keys import TRIAL_KEYS, assign, flatten, is_under
from .overrides import is_yaml, parse_file, read_yaml
from .schema import Config
from .section import show, suggest
from .space import Choices, Range, Space

GROUPS = ("data", "model", "space", "search", "executor", "compare", "scale", "experiment")
_PRIMARY = "_regsweep_primary"
_USERS = "_regsweep_users"


def builtin_conf() -> Path:
    """Returns the built-in config folder: in the installed package, or atop a checkout."""
    if (PACKAGE / "conf" / "config.yaml").is_file():
        return PACKAGE / "conf"
    return PACKAGE.parents[1] / "conf"


def load_config(values: Mapping[str, Any] | None = None, config_dir: Path | None = None) -> Config:
    """Returns the built-in config, amended by the user's folder and then by dotted `values`."""
    if config_dir and not config_dir.is_dir():
        raise InputError(f"--config-dir {config_dir}: there is no such folder")
    folders = [folder.resolve() for folder in (config_dir, builtin_conf()) if folder]
    in_folder = {}
    if config_dir and (config_dir / "config.yaml").is_file():
        in_folder = parse_file(folders[0] / "config.yaml")
    folder_groups, folder_values = _split_groups(in_folder)
    given = values or {}
    groups, values = _split_groups(given)
    groups = folder_groups | groups

    if groups.get("data") == "own":
        groups.setdefault("space", "lightning")
    space_file = Path(groups.pop("space")) if is_yaml(groups.get("space", "")) else None
    tree = _compose(
        folders, groups, {key: value for key, value in folder_values.items() if not _in_space(key)}
    )
    composed_space = tree.pop("space", None) or {}
    leaves = flatten(read_yaml(space_file) if space_file else composed_space)
    if space_file and not leaves:
        raise InputError(
            f"space={space_file}: the file is empty; map keys to ranges or choices in it"
        )
    for key, value in (folder_values | values).items():
        if _in_space(key):
            # Removed first, so that it comes last and amends the rest.
            leaves.pop(key.removeprefix("space."), None)
            leaves[key.removeprefix("space.")] = value
        elif key in values:
            _assign(tree, key, value)
    kind = _kind_of_path(tree)
    if kind and "data" not in groups:
        return load_config({"data": kind, **given}, config_dir)
    return _validate(
        tree, Space.from_leaves(leaves), [key for key, value in values.items() if value != "auto"]
    )


def _kind_of_path(tree: dict[str, Any]) -> str | None:
    """Lets `data.path` replace a default set, unless it is that set's folder, as under DVC."""
    leaves = flatten(tree)
    path = leaves.get("data.path")
    is_default = leaves.get("data.name") in ("digits", "mnist")
    return kind_of(str(path)) if is_default and path and path != leaves.get("data.dir") else None


def _in_space(key: str) -> bool:
    return key.startswith("space.")


def _assign(tree: dict[str, Any], key: str, value: Any) -> None:
    try:
        if key.startswith("reg.dropout.hidden.") and not isinstance(
            tree["reg"]["dropout"]["hidden"], list
        ):
            raise IndexError
        assign(tree, key, value)
    except (AttributeError, LookupError, ValueError):
        raise InputError(
            f"{key}={show(value)}: there is no such item; set the whole list, as in [1,2]"
        ) from None


def _split_groups(values: Mapping[str, Any]) -> tuple[dict[str, str], dict[str, Any]]:
    groups, rest = {}, {}
    for key, value in values.items():
        group = key.removesuffix(".name")
        if group not in GROUPS:
            rest[key] = value
        elif group in ("model", "data") and (":" in str(value) or str(value).endswith(".py")):
            groups[group], rest[f"{group}.source"] = "own", value
        elif key == "data" and re.search(r"[./]", str(value)) and not is_yaml(str(value)):
            groups[group], rest["data.path"] = kind_of(str(value)), str(value)
        elif value is not None:
            groups[group] = str(value)
    if rest.get("model.source"):
        groups.setdefault("model", "own")
    if rest.get("data.source"):
        groups.setdefault("data", "own")
    return groups, rest


def _compose(
    folders: list[Path], groups: dict[str, str], folder_values: dict[str, Any]
) -> dict[str, Any]:
    for group, choice in groups.items():
        options = sorted(
            {path.stem for folder in folders for path in folder.glob(f"{group}/*.yaml")} - {"base"}
        )
        if choice not in options:
            raise InputError(
                f"{group}={choice}: there is no such {group}; {suggest(choice, options)}"
            )
    # With a primary config from the store, the user's folder can come first in the search path.
    primary = read_yaml(folders[-1] / "config.yaml")
    primary["defaults"] += [_USERS, {"scale": None}, {"experiment": None}]
    users: dict[str, Any] = {}
    for key, value in folder_values.items():
        _assign(users, key, value)
    ConfigStore.instance().store(_PRIMARY, primary)
    ConfigStore.instance().store(_USERS, users, package="_global_")
    search_path = ",".join(_quote(f"file://{folder}") for folder in folders)
    words = [
        f"hydra.searchpath=[{search_path}]",
        *(f"{group}={_quote(choice)}" for group, choice in groups.items()),
    ]
    try:
        with _separate_hydra():
            tree = OmegaConf.to_container(compose(_PRIMARY, words), resolve=True)
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
        reason = re.split(r"Config search path|full_key", str(error))[0]
        raise InputError(f"the config cannot be composed: {' '.join(reason.split())}") from None
    assert isinstance(tree, dict)
    return {str(key): value for key, value in tree.items()}


@contextmanager
def _separate_hydra() -> Iterator[None]:
    """Restores Hydra's global state, since another Hydra application may call the Python API."""
    hydra = GlobalHydra.instance().hydra
    base = version.getbase()
    name = JobRuntime().get("name")
    GlobalHydra.instance().clear()
    try:
        with initialize(config_path=None, version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = hydra
        version.VersionBase.instance().version_base = base
        JobRuntime().set("name", name)


def _quote(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _validate(tree: dict[str, Any], space: Space, set_by_hand: list[str]) -> Config:
    leaves = flatten(tree)
    auto = [key for key in FALLBACKS if leaves.get(key) == "auto"]
    for key in auto:
        is_convnet_top = key == "model.hidden" and leaves.get("model.name") == "convnet"
        assign(tree, key, CONVNET_HIDDEN if is_convnet_top else FALLBACKS[key])
    free = space.without([*set_by_hand, *(key for key in FALLBACKS if key not in auto)]).dimensions
    config = Config.parse(tree | {"space": space, "auto": auto})
    whole = [
        key for key, value in flatten(config.setting.model_dump()).items() if type(value) is int
    ]
    dimensions = {
        key: dimension.model_copy(update={"integer": True})
        if key in whole and isinstance(dimension, Range)
        else dimension
        for key, dimension in space.dimensions.items()
        if key in free or _is_searched_by_hand(key, set_by_hand)
    }
    config = config.with_values({"space": Space(dimensions=dimensions, recipes=space.recipes)})
    check_space(config)
    return config


def _is_searched_by_hand(key: str, set_by_hand: list[str]) -> bool:
    """Says whether the last word on a key was to search it."""
    words = [word for word in set_by_hand if word == key or is_under(word, f"space.{key}")]
    return bool(words) and words[-1] != key


def check_space(config: Config) -> None:
    """Refuses a space that holds a value which the config refuses, before a trial meets it."""
    known = Config.dotted_keys()
    for key in (key for recipe in config.space.recipes for key in recipe):
        if regulariser_of(key) not in known and not key.startswith("model.args."):
            raise InputError(f"space.recipes: there is no setting {key}; {suggest(key, known)}")
    for key, dimension in config.space.dimensions.items():
        if not is_under(key, *TRIAL_KEYS):
            raise InputError(
                f"space.{key}: only model.*, reg.* and train.* keys can be searched, "
                "since trials must share their data and metric; "
                "`regsweep compare` repeats a search over any other key"
            )
        if isinstance(dimension, Choices):
            extremes = dimension.choices
        elif dimension.or_off and regulariser_of(key) not in OFF:
            raise InputError(f"space.{key}.or_off=true: only these can be off: {', '.join(OFF)}")
        else:
            extremes = dimension.ends
            # A point that is no whole number shows up a key that takes only those.
            if not dimension.integer:
                extremes.append(dimension.low + (dimension.high - dimension.low) / math.pi)
        for value in extremes:
            try:
                config.with_values({key: value})
            except InputError as error:
                advice = "; give the range integer: true" if "valid integer" in str(error) else ""
                raise InputError(f"space: {error}{advice}") from None
            except (AttributeError, IndexError, ValueError):
                raise InputError(
                    f"space.{key}: there is no such item; "
                    "set the whole list first, and count from 0"
                ) from None
