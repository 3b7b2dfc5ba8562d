"""The `project` section, and how the keys of a user's own Hydra config map onto regsweep's."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pydantic import Field

from .keys import is_under, lookup
from .section import Section, show

if TYPE_CHECKING:
    from .schema import Config

_LITERALS = ("true", "false", "null", "inf", "nan")


class ProjectNodes(Section):
    """The keys under which the user's config has each part."""

    model: str = "model"
    data: str = "data"
    trainer: str = "trainer"
    callbacks: str = "callbacks"

    def prefixes(self) -> dict[str, str]:
        """Returns the user's key for each of ours. The first that fits is the one that holds."""
        return {
            "train.epochs": f"{self.trainer}.max_epochs",
            "model.args": self.model,
            "data.args": self.data,
            "lightning.trainer": self.trainer,
            "lightning.callbacks": self.callbacks,
        }

    def to_users_key(self, key: str) -> str | None:
        """Returns None for a key that only regsweep has, such as `reg.l2`."""
        for ours, users in self.prefixes().items():
            if is_under(key, ours):
                return users + key.removeprefix(ours)
        if key.startswith("project.args."):
            return key.removeprefix("project.args.")
        return None

    def to_our_key(self, key: str) -> str:
        for ours, users in self.prefixes().items():
            if is_under(key, users):
                return ours + key.removeprefix(users)
        return f"project.args.{key}"


class ProjectConfig(Section):
    """Where `model`, `data` and `lightning` came from. They hold all that training needs.

    Attributes:
        choices: The option that was chosen in each of the user's config groups.
        args: Values for the keys outside the nodes, such as a rate that several nodes refer to.
        resolvers: A Python file that registers the user's own OmegaConf resolvers.
        set_keys: Those of our keys that amended the user's config.
    """

    path: str | None = None
    choices: dict[str, Any] = Field(default_factory=dict)
    args: dict[str, Any] = Field(default_factory=dict)
    nodes: ProjectNodes = ProjectNodes()
    resolvers: str | None = None
    set_keys: list[str] = Field(default_factory=list)


def own_overrides(config: "Config", params: Mapping[str, Any]) -> list[str]:
    """Returns the words that give the user's own command a trial's values. They need shell quotes.

    A key that only regsweep has, such as `reg.l2`, is left out.
    """
    project = config.project
    words = [spell_choice(group, option) for group, option in project.choices.items()]
    tree = config.model_dump()
    values = {key: lookup(tree, key) for key in project.set_keys} | dict(params)
    if "train.batch_size" in values and "batch_size" in config.data.args:
        values["data.args.batch_size"] = values["train.batch_size"]
    for key, value in values.items():
        users_key = project.nodes.to_users_key(key)
        if users_key:
            # With ++, Hydra takes a key whether or not the config has it already.
            words.append(f"++{users_key}={spell(value)}")
    return words


def spell_choice(group: str, option: Any) -> str:
    return f"~{group}" if option is None else f"{group}={spell(option)}"


def spell(value: Any) -> str:
    """Spells a value in Hydra's grammar, which has no quotes around a mapping's keys."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{spell(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(spell, value)) + "]"
    if not isinstance(value, str):
        return show(value)
    if re.fullmatch(r"[A-Za-z_][\w./-]*", value, re.ASCII) and value.lower() not in _LITERALS:
        return value
    return "'" + value.replace("'", "\\'") + "'"
