"""Finds image files, and the folders that hold a data set's splits."""

import re
from pathlib import Path

from ...core.errors import InputError
from ..description import shorten
from ..source import MAIN, TEST, VAL
from .files import KEYS

_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
_SPLIT_WORDS = {
    MAIN: "train|training|trn",
    VAL: "val|valid|validate|validation|validating|dev|development|eval|evaluation",
    TEST: r"test|testing|tst|h[oe]ld[\W_]?out",
}
_FILLER = "set|data|dataset|images?|imgs?|split|dir|folder"
# As in train, Training Set, trainset, seg_train and train2017.
_SPLIT_NAMES = {
    origin: re.compile(rf"(?i)(^|[\W_])({words})[\W_]?({_FILLER})?[\W_]?\d*$")
    for origin, words in _SPLIT_WORDS.items()
}


def list_images(folder: Path) -> list[Path]:
    """Returns the images in and below a folder, sorted. Hidden entries are passed over."""
    images = []
    for path in _entries(folder):
        if path.is_dir():
            images += list_images(path)
        elif path.suffix.lower() in _SUFFIXES:
            images.append(path)
    return images


def find_splits(folders: dict[int, Path], notes: list[str]) -> dict[int, Path]:
    """Returns the folders to read: those given, or the splits that the main one holds."""
    children = _subfolders(folders[MAIN])
    while len(children) == 1 and _origin_of(children[0]) is None:  # as unzipping leaves it
        children = _subfolders(children[0])
    named = {child: _origin_of(child) for child in children}
    splits = {child: origin for child, origin in named.items() if origin is not None}
    if not _are_splits(splits, len(children)):
        return folders
    found = _pick_splits(splits, folders[MAIN])
    unused = [child.name for child in children if child not in splits]
    for origin, child in list(found.items()):
        if origin != MAIN and (origin in folders or not _subfolders(child)):
            unused.append(found.pop(origin).name)
    keys = ", ".join(f"{child.name}/ as data.{KEYS[origin]}" for origin, child in found.items())
    notes.append(f"the folders are splits: read {keys}")
    if unused:
        notes.append(f"left out the folders {shorten(unused)}")
    unwrapped = {origin: _unwrap(child) for origin, child in found.items()}
    return dict(sorted((folders | unwrapped).items()))


def _are_splits(splits: dict[Path, int], n_folders: int) -> bool:
    """Among `car` and `bus`, `train` is a class."""
    if len(splits) == n_folders:
        return bool(splits)
    trains = [child for child, origin in splits.items() if origin == MAIN]
    return len(set(splits.values())) > 1 and any(map(_subfolders, trains))


def _pick_splits(splits: dict[Path, int], root: Path) -> dict[int, Path]:
    found = {origin: child for child, origin in splits.items()}
    names = shorten(child.name for child in splits)
    if MAIN not in found or len(found) < len(splits):
        raise InputError(
            f"{root} holds splits, not classes ({names}), but not just one of each kind; "
            "name them in data.path, data.val_path and data.test_path"
        )
    if not _subfolders(found[MAIN]):
        raise InputError(
            f"{root} holds splits ({names}) with no classes in them; "
            f"lay the images out as {found[MAIN] / 'CLASS' / 'picture.png'}"
        )
    return dict(sorted(found.items()))


def _unwrap(split: Path) -> Path:
    """Passes through a lone folder between a split and its classes, as in train/train/cat."""
    children = _subfolders(split)
    if len(children) == 1 and _subfolders(children[0]):
        return _unwrap(children[0])
    return split


def _origin_of(folder: Path) -> int | None:
    matches = (origin for origin, name in _SPLIT_NAMES.items() if name.search(folder.name))
    return next(matches, None)


def _subfolders(folder: Path) -> list[Path]:
    return [path for path in _entries(folder) if path.is_dir() and _has_images(path)]


def _has_images(folder: Path) -> bool:
    entries = _entries(folder)
    if any(path.suffix.lower() in _SUFFIXES for path in entries):
        return True
    return any(path.is_dir() and _has_images(path) for path in entries)


def _entries(folder: Path) -> list[Path]:
    shown = (path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    return sorted(shown, key=lambda path: path.name)
