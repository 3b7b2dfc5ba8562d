"""Composes a user's own Hydra config, and maps its nodes onto regsweep's settings."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.environment import map_texts
from ..core.errors import InputError
from .draft import Draft
from .groups import has_option, list_options
from .interpolation import escape, resolve, resolve_variables
from .keys import assign, flatten, has_key, is_under, lookup, walk
from .layers import Layer
from .links import followed_keys, mark, to_interpolation
from .project_files import compose_project, find_root, find_source, portable_name
from .project_keys import ProjectNodes
from .schema import Config
from .section import suggest

# These say where and how visibly a Trainer runs, which is regsweep's to decide.
_MACHINE_ARGUMENTS = (
    *("_target_", "_partial_", "_convert_", "accelerator", "devices", "gpus", "num_nodes"),
    *("strategy", "sync_batchnorm", "default_root_dir", "logger", "profiler", "log_every_n_steps"),
    *("enable_checkpointing", "enable_progress_bar", "enable_model_summary"),
    *("max_time", "fast_dev_run"),
)


class Project:
    """A user's own config.

    Attributes:
        files: The files that went into it, once `translate` has composed it.
    """

    def __init__(self, path: Path, values: Mapping[str, Any]) -> None:
        if not path.is_file() or path.suffix != ".yaml":
            raise InputError(
                f"project={path}: there is no such .yaml file; name the config that your training "
                "script starts from, as in project=configs/train.yaml"
            )
        self.path = path
        self.files: list[Path] = []
        self._folder = path.resolve().parent
        self._nodes = ProjectNodes.parse(_below("project.nodes", values), "project.nodes.")
        self._resolvers = values.get("project.resolvers")
        self._choices = _below("project.choices", values)
        self._tree: dict[str, Any] = {}
        for key, value in values.items():
            if self._is_group(key):
                self._choices[key] = value

    @classmethod
    def named_in(cls, layers: list[Layer]) -> "Project | None":
        values = {key: value for layer in layers for key, value in layer.values.items()}
        if not values.get("project.path"):
            return None
        path = resolve_variables("project", str(values["project.path"]))
        return cls(Path(path).expanduser(), values)

    def take_choices(self, choices: Mapping[str, str], folders: list[Path]) -> dict[str, str]:
        """Takes the options that the project has, and returns those that are left to regsweep."""
        ours = {"model": "own", "data": "own"}
        for group, option in choices.items():
            is_ours = group in ours and option == "own"
            if not is_ours and has_option(group, option, [self._folder]):
                self._choices[group] = option
            elif is_ours or (group not in ours and has_option(group, option, folders)):
                ours[group] = option
            elif group == "model" or list_options(group, [self._folder]):
                options = list_options(group, [self._folder])
                advice = suggest(option, options) if options else "leave it out"
                raise InputError(f"{group}={option}: {self.path} has no such {group}; {advice}")
            else:
                ours[group] = option
        return ours

    def translate(self, layers: list[Layer]) -> list[Layer]:
        """Composes the project, and respells its own keys in the layers as ours."""
        composed = compose_project(self.path, self._choices, self._resolvers)
        self._tree = composed.tree
        self._choices = composed.choices
        self.files = composed.files
        translated = []
        for layer in layers:
            values = {
                self._respell(key): value
                for key, value in layer.values.items()
                if not self._is_group(key)
            }
            translated.append(replace(layer, values=values))
        return translated

    def fill(self, draft: Draft, layers: list[Layer], searched: list[str]) -> None:
        """Puts the project's nodes into the draft, beneath all that the user has set."""
        given = self._given(layers)
        varied = [*searched, *draft.compared()]
        sets_batch_size = "train.batch_size" not in draft.auto or "train.batch_size" in varied
        if sets_batch_size and has_key(self._tree, f"{self._nodes.data}.batch_size"):
            given.setdefault("data.args.batch_size", "${train.batch_size}")
        has_seed = sum("seed" in layer.values for layer in layers) > 1  # conf/ has one
        tree = self._resolve(given | ({"seed": draft.get("seed")} if has_seed else {}), varied)

        if not has_seed and type(tree.get("seed")) is int:
            draft.tree["seed"] = tree["seed"]
        self._fill_class(draft, "model", tree)
        self._fill_class(draft, "data", tree)
        self._fill_trainer(draft, tree)
        for key in varied:
            if key.startswith("project.args."):
                assign(draft.tree, key, lookup(tree, key.removeprefix("project.args.")))
        draft.add(Layer(given, {}))
        callbacks = draft.get("lightning.callbacks") or {}
        callbacks = {name: node for name, node in callbacks.items() if _is_target(node)}
        assign(draft.tree, "lightning.callbacks", callbacks)
        _choose_metric(draft, callbacks)
        draft.tree["project"] |= {
            "path": portable_name(self.path),
            "choices": self._choices,
            "set_keys": [key for key in self._given(layers) if has_key(draft.tree, key)],
        }

    def _is_group(self, key: str) -> bool:
        folder = self._folder / key.partition("@")[0]
        if "." in key or key in Config.model_fields:
            return False
        return any(folder.glob("*.yaml"))

    def _respell(self, key: str) -> str:
        """Lets `trainer.max_epochs=3` mean what it does in the user's own command."""
        if key.startswith("space.") and key != "space.recipes":
            searched, when, parent = key.removeprefix("space.").partition(".when.")
            return f"space.{self._respell(searched)}{when}{parent and self._respell(parent)}"
        if key.startswith("project.args."):
            return self._nodes.to_our_key(key.removeprefix("project.args."))
        head = key.partition(".")[0]
        is_ours = head in Config.model_fields and head not in ("model", "data")
        if is_ours or head not in self._tree or is_under(key, *Config.dotted_keys()):
            return key
        return self._nodes.to_our_key(key)

    def _given(self, layers: list[Layer]) -> dict[str, Any]:
        """Returns what the user has set of the project's keys, under our names."""
        given = {}
        for layer in layers:
            for key, value in layer.values.items():
                if self._nodes.to_users_key(key) and value != {}:
                    given[key] = value
        if given.get("train.epochs") == "auto":
            del given["train.epochs"]
        return given

    def _resolve(self, given: Mapping[str, Any], varied: list[str]) -> dict[str, Any]:
        """Resolves the nodes, into values that refer to nothing but our keys and variables."""
        tree = self._tree
        if "PROJECT_ROOT" not in os.environ:
            # Such a project sets this variable in its own script.
            root = escape(os.path.relpath(find_root(self.path)))
            tree = map_texts(tree, lambda text: text.replace("${oc.env:PROJECT_ROOT}", root))
        trainer = tree.get(self._nodes.trainer)
        if isinstance(trainer, dict):
            for name in _MACHINE_ARGUMENTS:
                trainer.pop(name, None)
        for key in [*given, *varied]:
            self._check_is_used(key)
        for key, value in given.items():
            users_key = self._nodes.to_users_key(key) or key
            # An interpolation of ours is resolved with our keys, later.
            _assign_if_plain(tree, users_key, mark(users_key) if "${" in str(value) else value)

        users_keys = [self._nodes.to_users_key(key) for key in varied]
        leaders = [key for key in users_keys if key]
        wanted = [*self._nodes.model_dump().values(), "seed", *leaders]
        resolved = resolve(tree, leaders, wanted, is_argument=lambda key: key != "seed")
        for key, link in resolved.links.items():
            assign(resolved.tree, key, link)
        followed = {name for link in resolved.links.values() for name in followed_keys(link)}
        for key in varied:
            if key.startswith("project.args.") and self._nodes.to_users_key(key) not in followed:
                raise InputError(f"{key} has no effect: no node of {self.path} refers to it")

        def to_our_key(key: str) -> str:
            return key if key == "seed" else self._nodes.to_our_key(key)

        return map_texts(escape(resolved.tree), lambda text: to_interpolation(text, to_our_key))

    def _check_is_used(self, key: str) -> None:
        """Refuses a key outside the nodes, unless some interpolation names it."""
        name = key.removeprefix("project.args.")
        if name == key:
            return
        tree = {head: node for head, node in self._tree.items() if head != "hydra"}
        if not has_key(tree, name):
            raise InputError(
                f"{key}: {self.path} has no key {name}; {suggest(name, flatten(tree))}"
            )
        mention = re.compile(rf"\$\{{.*\b{re.escape(name.partition('.')[0])}\b")
        if not any(mention.search(str(value)) for _, value in walk(tree)):
            raise InputError(f"{key} has no effect: no node of {self.path} refers to it")

    def _fill_class(self, draft: Draft, part: str, tree: dict[str, Any]) -> None:
        if draft.get(f"{part}.source") or draft.get(f"{part}.name") != "own":
            return
        name = getattr(self._nodes, part)
        node = lookup(tree, name) if has_key(tree, name) else None
        if part == "data" and node is None and "datamodule" not in tree:
            return  # the module has its own dataloaders
        if not isinstance(node, dict) or not _is_target(node):
            targets = [key for key in flatten(tree) if re.fullmatch(r"\w+\._target_", key)]
            names = [key.removesuffix("._target_") for key in targets]
            advice = f" (these have one: {', '.join(names)})" if names else ""
            raise InputError(
                f"{self.path} has no node {name} with a _target_; name the node of your {part} as "
                f"project.nodes.{part}=KEY{advice}, or its class as {part}=FILE.py:CLASS"
            )
        args = dict(node)
        source = find_source(f"{name}._target_", args.pop("_target_"), self.path)
        draft.tree[part] |= {"source": escape(source), "args": args}

    def _fill_trainer(self, draft: Draft, tree: dict[str, Any]) -> None:
        trainer = dict(_node(tree, self._nodes.trainer))
        epochs = trainer.pop("max_epochs", None)
        if "train.epochs" in draft.auto and epochs not in (None, -1):
            assign(draft.tree, "train.epochs", epochs)
        callbacks = _by_name(_node(tree, self._nodes.callbacks))
        callbacks |= _by_name(trainer.pop("callbacks", None) or {})
        assign(draft.tree, "lightning.trainer", trainer)
        assign(draft.tree, "lightning.callbacks", callbacks)


def _choose_metric(draft: Draft, callbacks: Mapping[str, Any]) -> None:
    """Goes by what the project itself keeps its best checkpoint by, or else stops early by."""
    if "metric" not in draft.auto:
        return
    for kind in ("ModelCheckpoint", "EarlyStopping"):
        for node in callbacks.values():
            if node["_target_"].endswith(kind) and node.get("monitor"):
                draft.tree["metric"] = node["monitor"]
                if draft.get("lightning.direction") == "auto":
                    assign(draft.tree, "lightning.direction", node.get("mode", "min"))
                return


def _assign_if_plain(tree: dict[str, Any], key: str, value: Any) -> None:
    """Passes over a key below an interpolation, which gets its value once that is resolved."""
    names = key.split(".")
    for n_names in range(1, len(names)):
        parent = ".".join(names[:n_names])
        if has_key(tree, parent) and isinstance(lookup(tree, parent), str):
            return
    try:
        assign(tree, key, value)
    except (LookupError, ValueError):
        raise InputError(f"{key}: there is no such item; count a list's items from 0") from None


def _node(tree: dict[str, Any], key: str) -> Any:
    return (lookup(tree, key) if has_key(tree, key) else None) or {}


def _by_name(callbacks: Any) -> dict[str, Any]:
    if isinstance(callbacks, list):
        return {str(position): node for position, node in enumerate(callbacks)}
    return dict(callbacks)


def _is_target(node: Any) -> bool:
    return isinstance(node, dict) and isinstance(node.get("_target_"), str)


def _below(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    keys = [key for key in values if key.startswith(f"{prefix}.")]
    return {key.removeprefix(f"{prefix}."): values[key] for key in keys}
