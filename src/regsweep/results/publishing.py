"""Moves finished files into `out`. What they replace is set aside, and never deleted."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from ..core.files import link_or_copy
from . import folder
from .ownership import list_our_names, refuse_foreign
from .study import Study

_ARRIVING = ".regsweep-arriving"


def publish(staged: Path, out: Path) -> Path | None:
    """Replaces the whole study in `out`, and returns where the earlier one went, if there was one.

    summary.json leaves first and arrives last, so a folder that has one is whole.
    """
    out.mkdir(parents=True, exist_ok=True)
    with folder.locked(out):
        names = [path.name for path in staged.iterdir()]
        refuse_foreign(out, names)
        return _replace(staged, out, arriving=names, leaving=list_our_names(out))


def mend(staged: Path, out: Path, names: Sequence[str]) -> Path | None:
    """Replaces some files of the study in `out`, whose lock the caller holds."""
    refuse_foreign(out, names)
    leaving = [name for name in list_our_names(out) if name in names]
    return _replace(staged, out, arriving=names, leaving=leaving)


def is_intact(stored: Path, fresh: Path, study: Study) -> bool:
    """Says whether a stored file is as good as one that has just been made from the record."""
    if not stored.is_file():
        return False
    content = stored.read_bytes()
    expected = fresh.read_bytes()
    if stored.name == folder.REPORT:  # it names its folder, and `regsweep report` may renew it
        name = study.fingerprint.encode()
        is_of_study = name in content or name not in expected
        return is_of_study and b"\0" not in content and content.rstrip().endswith(b"</html>")
    if stored.name == folder.JOURNAL:  # it holds times, and optuna-dashboard appends to it
        try:
            entries = [json.loads(line) for line in content.splitlines()]
        except ValueError:
            return False
        return len(entries) >= len(expected.splitlines())
    return content == expected


def locate_study(out: Path, study: Study) -> Path:
    """Returns where a published study is now: a later one with the same `out` sets it aside."""
    for place in (out, *reversed(list_earlier(out))):
        if folder.find_study(place) == study:
            return place
    return out


def list_earlier(out: Path) -> list[Path]:
    """Returns the folders that have been set aside, oldest first."""
    numbered = [path for path in (out / folder.EARLIER).glob("*") if path.name.isdecimal()]
    return sorted(numbered, key=lambda path: int(path.name))


def next_earlier(out: Path) -> Path:
    last = max((int(path.name) for path in list_earlier(out)), default=0)
    return out / folder.EARLIER / str(last + 1)


def _replace(
    staged: Path, out: Path, arriving: Sequence[str], leaving: Sequence[str]
) -> Path | None:
    nearby = _bring_to_disk_of(out, staged, arriving)
    earlier = None
    if leaving:
        earlier = next_earlier(out)
        earlier.mkdir(parents=True)
        for name in sorted(leaving, key=_order_of_leaving):
            (out / name).rename(earlier / name)
    for name in sorted(arriving, key=_order_of_leaving, reverse=True):
        (nearby / name).rename(out / name)
    nearby.rmdir()
    return earlier


def _order_of_leaving(name: str) -> int:
    # While any other file is in `out`, `study/` is there too, and shows that they are regsweep's.
    return {folder.SUMMARY: 0, folder.RECORD: 2}.get(name, 1)


def _bring_to_disk_of(out: Path, staged: Path, names: Sequence[str]) -> Path:
    """Moves files next to their places, from where each arrives whole, by a rename."""
    nearby = out / _ARRIVING
    shutil.rmtree(nearby, ignore_errors=True)
    nearby.mkdir()
    copies: dict[int, str] = {}

    def copy_once(source: str, target: str) -> None:
        inode = Path(source).stat().st_ino
        link_or_copy(copies.get(inode, source), target)
        copies.setdefault(inode, target)

    for name in names:
        shutil.move(staged / name, nearby / name, copy_function=copy_once)
    return nearby
