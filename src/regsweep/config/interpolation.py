"""Resolves `${...}` with OmegaConf, once every file and word has had its turn.

Two things outlive this. In an argument, `${oc.env:NAME}` stays a reference (`core.environment`).
A value that refers to a searched key also gives a link (`config.links`). Both are found by
resolving the value again, with a stand-in for the variable or key, and seeing where that lands.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ..core.environment import REFERENCE, conceal, expand, map_texts
from ..core.errors import InputError
from .hydra_calls import one_line
from .keys import Place, assign, has_key, is_under, name_place, walk
from .limits import check_expansion
from .links import follow, followed_keys, mark
from .secrets import holds_arguments, is_secret_key, refuse_stored_secret

_VARIABLE = re.compile(r"\$\{\s*oc\.env\s*:")
# Stands for the $ of a reference while OmegaConf runs, since `oc.decode` would resolve a real one.
_DOLLAR = "\ue000"
_FAILED = object()


@dataclass(frozen=True)
class Resolved:
    tree: dict[str, Any]
    links: dict[str, Any]


def resolve(
    tree: dict[str, Any],
    varied: Sequence[str],
    wanted: Sequence[str] | None = None,
    is_argument: Callable[[str], bool] = holds_arguments,
) -> Resolved:
    """Returns the tree with its interpolations resolved. `${hydra:KEY}` reads its `hydra` node.

    Args:
        varied: The keys whose value is yet to be chosen.
        wanted: The keys to resolve, with all below them. By default, all but `hydra`.
        is_argument: Says whether a key's value goes to the user's own code.
    """
    wanted = wanted or [key for key in tree if key != "hydra"]
    places = [place for place in _interpolated(tree) if _is_wanted(name_place(place), wanted)]
    if not places:
        return Resolved(tree, {})
    tree = map_texts(tree, lambda text: re.sub(r"\$\{\s*hydra\s*:\s*", "${hydra.", text))
    check_expansion(tree, places)
    resolver = _Resolver(tree, varied)
    resolved = deepcopy(tree)
    with_references = set()
    for place, (reference, variables) in resolver.find_references(places).items():
        key = name_place(place)
        value = resolver.value_at(place)
        if variables and is_argument(key) and _stands_for(reference, value):
            value = reference
            with_references.add(place)
        else:
            refuse_stored_secret(key, variables, resolver.secret_variables)
        reduce(getitem, place[:-1], resolved)[place[-1]] = value

    links: dict[str, Any] = {}
    for place in places:
        if not is_under(name_place(place), *varied):
            link = resolver.try_at(place, references=place in with_references, marks=True)
            links |= _check_link(place, link, resolved, resolver)
    return Resolved(resolved, {key: links[key] for key in links if not is_under(key, *varied)})


def resolve_variables(key: str, text: str) -> str:
    """Resolves a text that refers only to environment variables. Any other stays as it is."""
    if "${" not in text or "${" in _VARIABLE.sub("", text):
        return text
    return str(resolve({key: text}, varied=()).tree[key])


def escape(tree: Any) -> Any:
    """Returns resolved values in the form that resolves to them again, as a config file needs."""

    def escape_text(text: str) -> str:
        def escape_opening(found: re.Match[str]) -> str:
            backslashes = found[1] * 2
            is_reference = REFERENCE.match(text, found.end(1))
            return backslashes + ("${" if is_reference else "\\${")

        return re.sub(r"(\\*)\$\{", escape_opening, text)

    return map_texts(tree, escape_text)


class _Resolver:
    """Resolves the places of one tree, with or without stand-ins.

    Attributes:
        secret_variables: The variables that an argument such as `password` takes its value from.
    """

    def __init__(self, tree: dict[str, Any], varied: Sequence[str]) -> None:
        self.tree = tree
        self.varied = [key for key in varied if has_key(tree, key)]
        self.secret_variables: set[str] = set()
        self._configs: dict[tuple[bool, tuple[str, ...]], DictConfig] = {}

    def find_references(self, places: list[Place]) -> dict[Place, tuple[Any, set[str]]]:
        """Returns each value with references in place of variables, and those variables' names."""
        variables: set[str] = set()

        def refer(name: str, *default: Any) -> str:
            variables.add(name)
            reference = _spell_reference(name, *default)
            if name in os.environ:
                expand(reference)  # from now on, its value is concealed in messages
            return _DOLLAR + reference.removeprefix("$")

        OmegaConf.register_new_resolver("regsweep.env", refer, replace=True)
        found = {}
        for place in places:
            variables.clear()
            found[place] = (self.try_at(place, references=True, marks=False), set(variables))
            if is_secret_key(name_place(place)):
                self.secret_variables |= variables
        return found

    def value_at(self, place: Place) -> Any:
        try:
            return self._read(place, references=False, marked=())
        except (OmegaConfBaseException, RecursionError) as error:
            written = reduce(getitem, place, self.tree)
            reason = re.sub(r"^\w+ raised while resolving interpolation: ", "", one_line(error))
            raise InputError(
                f"{name_place(place)}={written}: {conceal(reason)}; {_advise(reason)}"
            ) from None

    def try_at(self, place: Place, *, references: bool, marks: bool | Sequence[str]) -> Any:
        """Resolves with stand-ins. `marks` says whether the varied keys get one, or which do."""
        if isinstance(marks, bool):
            marks = self.varied if marks else ()
        try:
            return self._read(place, references=references, marked=tuple(marks))
        except (OmegaConfBaseException, RecursionError):
            return _FAILED

    def _read(self, place: Place, *, references: bool, marked: tuple[str, ...]) -> Any:
        if (references, marked) not in self._configs:
            tree = deepcopy(self.tree)
            if references:
                tree = map_texts(tree, lambda text: _VARIABLE.sub("${regsweep.env:", text))
            for key in sorted(marked, reverse=True):
                assign(tree, key, mark(key))
            config = OmegaConf.create(tree, flags={"allow_objects": True})
            for earlier in self._configs.values():
                OmegaConf.copy_cache(earlier, config)  # so that `${now:...}` is one moment
            self._configs[references, marked] = config
        value: Any = reduce(getitem, place, self._configs[references, marked])
        if OmegaConf.is_config(value):
            value = OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
        return map_texts(value, lambda text: text.replace(_DOLLAR, "$")) if references else value


def _check_link(
    place: Place, link: Any, resolved: dict[str, Any], resolver: _Resolver
) -> dict[str, Any]:
    """Returns the links of one place by key. Refuses a value that links cannot keep true."""
    key = name_place(place)
    value = reduce(getitem, place, resolved)
    if link == value:
        return {}
    is_sound = link is not _FAILED and all(name in resolver.varied for name in followed_keys(link))
    if is_sound and follow(link, resolved) == value:
        texts = {name_place(inner): text for inner, text in walk(link, place)}
        return {name: text for name, text in texts.items() if followed_keys(text)}
    real = resolver.value_at(place)
    for varied in resolver.varied:
        if resolver.try_at(place, references=False, marks=[varied]) != real:
            raise InputError(
                f"{key} is computed from {varied}, which is searched or left to regsweep, and "
                f"only a plain ${{{varied}}} can follow that; give one of the two a value"
            )
    return {}


def _interpolated(tree: dict[str, Any]) -> Iterator[Place]:
    for place, value in walk(tree):
        if isinstance(value, str) and "${" in value:
            yield place


def _is_wanted(key: str, wanted: Sequence[str]) -> bool:
    return is_under(key, *wanted) or any(is_under(name, key) for name in wanted)


def _spell_reference(name: str, *default: Any) -> str:
    if not default:
        return f"${{oc.env:{name}}}"
    if default[0] is None:
        return f"${{oc.env:{name},null}}"
    return f"${{oc.env:{name},'{default[0]}'}}"


def _stands_for(reference: Any, value: Any) -> bool:
    """It does not if another resolver, such as `oc.decode`, has worked on the variable."""
    return reference is not _FAILED and bool(expand(reference) == value)


def _advise(reason: str) -> str:
    if "Unsupported interpolation type" in reason:
        return "name the Python file that registers a project's resolvers as project.resolvers=FILE"
    if "Environment variable" in reason:
        return "set it, or give a default, as in ${oc.env:NAME,default}"
    return "refer to a key as in ${seed}, and write \\${ for the characters themselves"
