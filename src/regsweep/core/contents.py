"""`contents.json`: the hash of each file in a folder, by which damage to any of them shows."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from .errors import InputError
from .files import digest_file, list_files, write_atomically
from .record import Record

CONTENTS = "contents.json"


class Contents(Record):
    """What a folder held when it was written.

    Attributes:
        of: Names what the folder is a record of, so that another's cannot pass for it.
        copied_from_you: The user's own files that have a copy in the folder.
        files: The SHA-256 of each file, by its path in the folder.
    """

    of: str
    copied_from_you: tuple[str, ...] = ()
    files: dict[str, str]

    def find_damaged(self, folder: Path, only: Sequence[str] = ()) -> Iterator[str]:
        """Yields the files that are missing or changed; with `only`, those in these subfolders."""
        for name, digest in self.files.items():
            if only and name.partition("/")[0] not in only:
                continue
            if not has_digest(folder / name, digest):
                yield name


def has_digest(path: Path, digest: str) -> bool:
    return path.is_file() and digest_file(path) == digest


def write_contents(folder: Path, of: str, copied_from_you: Sequence[str] = ()) -> None:
    files = {name: digest_file(folder / name) for name in list_files(folder) if name != CONTENTS}
    contents = Contents(of=of, copied_from_you=tuple(copied_from_you), files=files)
    write_atomically(folder / CONTENTS, contents.model_dump_json(indent=1) + "\n")


def read_contents(folder: Path) -> Contents | None:
    try:
        return Contents.model_validate_json((folder / CONTENTS).read_bytes())
    except (OSError, ValidationError):
        return None


def check_contents(folder: Path, only: Sequence[str] = ()) -> Contents:
    """Returns a folder's contents, or refuses a folder in which any has changed."""
    contents = read_contents(folder)
    if contents is None:
        raise damage_error(folder / CONTENTS)
    damaged = next(contents.find_damaged(folder, only), None)
    if damaged:
        raise damage_error(folder / damaged)
    return contents


def damage_error(path: Path) -> InputError:
    state = "is damaged: it is not the file that was written" if path.exists() else "is missing"
    return InputError(
        f"{path} {state}; restore it, or run the sweep's command again, which rebuilds it"
    )
