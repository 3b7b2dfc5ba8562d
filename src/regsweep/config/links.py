"""Keeps an interpolation true while the key that it refers to is searched.

After `model.args.head_width=${model.args.width}`, a trial that sets the width must set both.
`config.interpolation` reduces each such value to a link: a text, or a list or mapping of texts,
in which a mark stands for each key that it follows.
"""

import re
from collections.abc import Callable
from typing import Any

from ..core.environment import map_texts
from .keys import lookup

_MARK = re.compile("⟦(.+?)⟧")


def mark(key: str) -> str:
    return f"⟦{key}⟧"


def followed_keys(link: Any) -> list[str]:
    return _MARK.findall(str(link))


def to_interpolation(text: str, rename: Callable[[str], str]) -> str:
    """Turns each mark back into `${KEY}`, under the key's other name."""
    return _MARK.sub(lambda found: f"${{{rename(found[1])}}}", text)


def follow(link: Any, tree: Any) -> Any:
    """Returns a link with the tree's values in place of its marks."""

    def fill(text: str) -> Any:
        whole = _MARK.fullmatch(text)
        if whole and len(followed_keys(text)) == 1:
            return lookup(tree, whole[1])
        return _MARK.sub(lambda found: str(lookup(tree, found[1])), text)

    return map_texts(link, fill)
