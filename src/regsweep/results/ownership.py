"""Tells regsweep's own files in `out` from a user's files that happen to have their names."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..core.contents import read_contents
from ..core.errors import InputError
from ..core.files import list_files
from . import folder

_MEMBER_FILE = r"members/[0-9a-f]{20}(\.\d+)?\.\w+"
# All that any release has written into each of the two folders.
_LAYOUTS = {
    folder.RECORD: re.compile(
        rf"(study|contents|inputs)\.(json|old)|(test|terms)\.safetensors|{_MEMBER_FILE}|code/.+"
    ),
    folder.MODEL: re.compile(
        r"MLmodel|conda\.yaml|python_env\.yaml|requirements\.txt|contents\.json|model\.ckpt"
        r"|code/regsweep_model_\w+\.zip|data/model\.json|data/weights/\d+\.safetensors"
        r"|(data/)?own/.+"
    ),
}
# These outlive the records, since DVC neither stores nor deletes them. Each starts in its own way.
_MARKS = {
    folder.REPORT: " · regsweep (sweep|train|compare)</title>".encode(),
    folder.FEATURES: b'font-size="12"><title>First-layer features</title>',
}
_LITTER = re.compile(r"(.*/)?(\.DS_Store|__pycache__/.+)")


def names_written(is_comparison: bool) -> tuple[str, ...]:
    """Returns the names that a command writes into `out`."""
    return folder.COMPARISON_NAMES if is_comparison else folder.SWEEP_NAMES


def list_our_names(out: Path) -> list[str]:
    """Returns the files and folders in `out` that regsweep wrote, and that hold nothing else."""
    if not _holds_results(out):
        return [name for name, mark in _MARKS.items() if re.search(mark, _read_start(out / name))]
    names = [name for name in names_written(_holds_comparison(out)) if _is_taken(out / name)]
    return [name for name in names if _find_foreign_file(out, name) is None]


def belongs_to_results(path: Path) -> bool:
    """Says whether a path is, or would lie in, one of a results folder's own files or folders."""
    path = path.resolve()
    for entry in (path, *path.parents):
        if entry.name in (*folder.SWEEP_NAMES, *folder.COMPARISON_NAMES):
            out = entry.parent
            if _holds_results(out) and entry.name in names_written(_holds_comparison(out)):
                return True
    return False


def refuse_unusable(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"out={out}: that is a file; name a folder")
    if (out / folder.EARLIER).is_file():
        raise InputError(
            f"out={out}: its file `{folder.EARLIER}` is in the way of regsweep's folder; "
            "name another"
        )


def refuse_foreign(out: Path, names: Iterable[str]) -> None:
    """Refuses to write these names into `out` if that would displace anything of the user's."""
    ours = list_our_names(out)
    for name in names:
        if _is_taken(out / name) and name not in ours:
            foreign = _find_foreign_file(out, name) or out / name
            raise InputError(
                f"out={out}: regsweep writes `{name}` there, and {foreign} is not one of its "
                f"files; move that, or name another folder, as in out={out / 'sweep'}"
            )


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _holds_results(out: Path) -> bool:
    """Any one record is proof enough, since DVC, git or damage may have taken the others."""
    if re.match(rb'\{\s*"format":.{,99}"fingerprint":', _read_start(out / folder.STUDY), re.DOTALL):
        return True
    if re.search(
        rb'"higher_is_better":.{,20}"(verdict|reference)":', _read_summary(out), re.DOTALL
    ):
        return True
    members = (out / folder.MEMBERS).glob("*")
    if any(re.fullmatch(_MEMBER_FILE, f"members/{path.name}") for path in members):
        return True
    return folder.read_provenance(out) is not None


def _holds_comparison(out: Path) -> bool:
    command = re.search(rb'"command": ?"(\w+)"', _read_start(out / folder.STUDY))
    if command:
        return command[1] == b"compare"
    return b'"reference":' in _read_summary(out)[:200] or (out / "comparison.tex").exists()


def _read_summary(out: Path) -> bytes:
    return _read_start(out / folder.SUMMARY)


def _read_start(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(1000)
    except OSError:
        return b""


def _find_foreign_file(out: Path, name: str) -> Path | None:
    path = out / name
    if path.is_dir() != (name in _LAYOUTS):
        return path
    if name not in _LAYOUTS:
        return None
    contents = read_contents(path)
    listed = contents.files if contents else {}
    for file in list_files(path):
        if not (file in listed or _LAYOUTS[name].fullmatch(file) or _LITTER.fullmatch(file)):
            return path / file
    return None
