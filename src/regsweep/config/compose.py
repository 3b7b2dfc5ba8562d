"""Composes conf/, the user's folder, files, project and words into a validated Config."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.package import PACKAGE
from .auto import CONVNET_HIDDEN, FALLBACKS
from .data import kind_of
from .draft import Draft
from .files import ConfigFile, is_yaml, read_file
from .groups import GROUPS, split_choices
from .interpolation import resolve
from .keys import ARGUMENT_KEYS, assign, flatten, has_key, is_under, lookup
from .layers import Layer, Stack
from .limits import check_limits, check_network_size, count_hidden_weights
from .links import followed_keys
from .project import Project
from .schema import Config
from .secrets import check_secrets
from .space import Range, Space
from .space_checks import check_conditions, check_space


@dataclass(frozen=True)
class Composed:
    """A config, and every file that went into it."""

    config: Config
    files: list[Path]


def builtin_conf() -> Path:
    """Returns the built-in config folder: in the installed package, or atop a checkout."""
    if (PACKAGE / "conf" / "config.yaml").is_file():
        return PACKAGE / "conf"
    return PACKAGE.parents[1] / "conf"


def load_config(
    values: Mapping[str, Any] | None = None,
    config_dir: Path | None = None,
    files: Sequence[ConfigFile] = (),
) -> Config:
    """Returns the built-in config, amended by the user's folder, files and dotted `values`."""
    return compose(values or {}, config_dir, files).config


def compose(
    values: Mapping[str, Any], config_dir: Path | None, files: Sequence[ConfigFile]
) -> Composed:
    stack = Stack(builtin_conf(), config_dir, files)
    words = _read_words(values, stack)
    # Any layer may choose an option or a project, so a first look finds out what they choose.
    first_look = [*stack.first_look(), words]
    choices = {group: option for layer in first_look for group, option in layer.choices.items()}
    project = Project.named_in(first_look)
    if project:
        choices = project.take_choices(choices, stack.folders)
    space_file = Path(choices.pop("space")) if is_yaml(choices.get("space", "")) else None
    is_chosen = {*choices, *stack.named_groups}

    layers = [*stack.order(choices), words]
    for group, option in _implied_choices(layers).items():
        if group not in is_chosen:
            choices[group] = option
            layers = [*stack.order(choices), words]
    if space_file:
        layers = [_read_space(space_file), *(layer for layer in layers if layer.group != "space")]
    if project:
        layers = project.translate(layers)

    draft = _merge(layers)
    searched = draft.searched()
    if project:
        project.fill(draft, layers, searched)
    elif isinstance(draft.get("project"), str) or draft.get("project.path"):
        raise InputError(
            "project: an option of a group cannot name a project; name it on the command line, "
            "in a --config file or in your folder's config.yaml"
        )
    config = _validate(draft, searched, layers)
    paths = [layer.path for layer in layers if layer.path]
    return Composed(config, [*paths, *(project.files if project else [])])


def _read_words(values: Mapping[str, Any], stack: Stack) -> Layer:
    choices, rest = split_choices(values)
    for key, value in list(rest.items()):
        if isinstance(value, str) and key not in GROUPS and stack.has_group(key):
            choices[key] = rest.pop(key)
    return Layer(rest, choices, is_by_hand=True)


def _read_space(path: Path) -> Layer:
    file = read_file(path, "space")
    if file.defaults:
        raise InputError(
            f"space={path}: a space that builds on others by `defaults` needs a config folder; "
            f"put it in FOLDER/space/, and write --config-dir FOLDER space={path.stem}"
        )
    if not file.values:
        raise InputError(f"space={path}: the file is empty; map keys to ranges or choices in it")
    return Layer(file.values, {}, path)


def _implied_choices(layers: list[Layer]) -> dict[str, str]:
    """Returns the options that follow from other settings, for groups that the user left alone."""
    values = {key: value for layer in layers for key, value in layer.values.items()}
    spaces = [layer.path.stem for layer in layers if layer.group == "space" and layer.path]
    if values.get("data.name") == "own" and spaces[-1:] == ["default"]:
        return {"space": "lightning"}
    if values.get("data.name") not in ("digits", "mnist") or not values.get("data.path"):
        return {}
    # A path replaces the default set, or a scale's. DVC's params name that set's own folder.
    data = resolve(_with_hydra(_merge(layers).tree, layers), (), ["data"]).tree["data"]
    if not data["path"] or data["path"] == data["dir"]:
        return {}
    return {"data": kind_of(str(data["path"]))}


def _merge(layers: list[Layer]) -> Draft:
    draft = Draft()
    for layer in layers:
        draft.add(layer)
    return draft


def _with_hydra(tree: dict[str, Any], layers: list[Layer]) -> dict[str, Any]:
    """Adds what `${hydra:...}` can mean without a Hydra job."""
    choices = {layer.group: layer.path.stem for layer in layers if layer.group and layer.path}
    return tree | {"hydra": {"runtime": {"cwd": str(Path.cwd()), "choices": choices}}}


def _validate(draft: Draft, searched: list[str], layers: list[Layer]) -> Config:
    varied = list(dict.fromkeys([*searched, *draft.auto, *draft.compared()]))
    resolved = resolve(_with_hydra(draft.tree | {"space": draft.space}, layers), varied)
    tree = {key: value for key, value in resolved.tree.items() if key != "hydra"}
    _check_links(resolved.links, draft.compared())
    check_secrets(tree)
    _check_nothing_is_missing(tree)
    for key in ARGUMENT_KEYS:
        if has_key(tree, key):
            _check_names(key, lookup(tree, key))

    space = Space.from_leaves(tree.pop("space"))
    auto = replace(draft, tree=tree).auto
    for key in auto:
        is_convnet_top = key == "model.hidden" and tree["model"]["name"] == "convnet"
        assign(tree, key, CONVNET_HIDDEN if is_convnet_top else FALLBACKS[key])
    config = Config.parse(tree | {"space": space, "auto": auto, "links": resolved.links})
    check_conditions(space, config)
    config = config.with_values({"space": _narrow(space, searched, config)})
    check_limits(config)
    check_space(config)
    check_network_size(config, count_hidden_weights)
    return config


def _check_links(links: Mapping[str, Any], compared: list[str]) -> None:
    """An argument can follow any key. Our own settings are decided before the search."""
    for key, link in links.items():
        for followed in followed_keys(link):
            follows_comparison = followed in compared and is_under(key, "data", "model", "train")
            if not is_under(key, *ARGUMENT_KEYS) and not follows_comparison:
                raise InputError(
                    f"{key} refers to {followed}, which has no one value yet, since it is searched "
                    f"or left to regsweep; give {followed} a value"
                )


def _check_nothing_is_missing(tree: dict[str, Any]) -> None:
    for key, value in flatten(tree).items():
        if isinstance(value, str) and value == "???":
            raise InputError(f"{key} is ???; give it a value")


def _check_names(key: str, value: Any) -> None:
    """Records are JSON, so a replay or an exported model would get "0" where training got 0."""
    if isinstance(value, list):
        for position, item in enumerate(value):
            _check_names(f"{key}.{position}", item)
    elif isinstance(value, dict):
        for name, item in value.items():
            if not isinstance(name, str):
                raise InputError(
                    f"{key} has the key {name}, but only text keys can be stored; "
                    "use a list, or put the keys in quotes and read them as text"
                )
            _check_names(f"{key}.{name}", item)


def _narrow(space: Space, searched: list[str], config: Config) -> Space:
    """Returns the part of the space that is searched. A count's range has whole numbers."""
    tree = config.model_dump(exclude={"space"})
    dimensions = {}
    fixed = {}
    for key, dimension in space.dimensions.items():
        if key not in searched:
            continue
        if isinstance(dimension, Range) and _is_count(tree, key, dimension):
            dimension = dimension.model_copy(update={"integer": True})
        dimensions[key] = dimension
        for parent in dimension.when:
            if parent not in searched:
                fixed[parent] = lookup(tree, parent) if has_key(tree, parent) else None
    return Space(dimensions=dimensions, recipes=space.recipes).given(fixed)


def _is_count(tree: dict[str, Any], key: str, dimension: Range) -> bool:
    if not has_key(tree, key) or type(lookup(tree, key)) is not int:
        return False
    if not is_under(key, *ARGUMENT_KEYS):
        return True
    # An argument that is written as `dropout: 0` is no count.
    has_whole_ends = dimension.low.is_integer() and dimension.high.is_integer()
    is_open = "integer" not in dimension.model_fields_set
    return is_open and has_whole_ends and dimension.high > 1
