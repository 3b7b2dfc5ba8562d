"""Tells a file that holds a secret, and so must not be copied into a study or a model."""

import re
from pathlib import Path

from ..config.secrets import check_secrets
from ..core.errors import InputError

_SECRET_NAME = re.compile(
    r"(^|[^a-z])(secrets?|credentials?|passwords?|token|api.?keys?)(\.\w+)?$|\.(pem|key)$",
    re.IGNORECASE,
)
_TEXT_SUFFIXES = (".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".json", ".env")
_LARGEST_SETTINGS = 100_000  # bytes; a larger file is a vocabulary or a table
_ASSIGNMENT = re.compile(r"""\b([A-Za-z_][\w-]*)["']?[ \t]*[:=][ \t]*["']?([^\s"',{}\[\]]+)""")
_NO_SECRET = re.compile(r"null|none|true|false|~|\$|[\d.]+", re.IGNORECASE)


def holds_secret(path: Path) -> bool:
    """Goes by the file's name and, in a file of settings, by what a sweep's settings may hold."""
    if path.suffix == ".py":
        return False  # a model cannot do without its code, so that is named instead
    if _SECRET_NAME.search(path.name):
        return True
    if path.suffix not in _TEXT_SUFFIXES or path.stat().st_size > _LARGEST_SETTINGS:
        return False
    for name, value in _ASSIGNMENT.findall(path.read_text(errors="replace")):
        if not _NO_SECRET.fullmatch(value):
            try:
                check_secrets({f"model.args.{name}": value})
            except InputError:
                return True
    return False
