"""Keeps a model's own files, such as net.py, apart from other modules of the same names."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from ..core.files import list_files
from ..core.usercode import IMPORT_ROOTS

_swapping = threading.RLock()


def list_roots(folder: Path) -> list[Path]:
    """Returns the folders that the user's stored files import from."""
    listing = folder / IMPORT_ROOTS
    names = listing.read_text().splitlines() if listing.exists() else []
    return [(folder / name).resolve() for name in names]


def list_module_names(folder: Path) -> set[str]:
    """Returns the top-level names under which the user's stored files can be imported."""
    names = set()
    for root in list_roots(folder):
        names |= {path.relative_to(root).with_suffix("").parts[0] for path in root.rglob("*.py")}
    return names - sys.stdlib_module_names


def _merge_folders(upper: Path, lower: Path, merged: Path) -> None:
    """Fills a folder with links to the files of two others, of which the upper one wins."""
    for path in upper.iterdir():
        if path.is_dir():
            (merged / path.name).mkdir()
            _merge_folders(path, lower / path.name, merged / path.name)
        else:
            (merged / path.name).symlink_to(path)
    for path in lower.glob("*"):
        if not (upper / path.name).exists():
            (merged / path.name).symlink_to(path)


class UserModules:
    """The modules in a folder. They import each other by plain names, which they borrow."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._roots = [str(root) for root in list_roots(folder)]
        self._names = list_module_names(folder)
        self._modules: dict[str, ModuleType] = {}

    @contextmanager
    def building(self) -> Iterator[None]:
        """Is `visible`, and lets a constructor open the stored files by their relative paths.

        Any other relative path leads where it did, and nothing is written into the model.
        """
        with self.visible(), ExitStack() as stack:
            names = [name for name in list_files(self._folder) if not name.endswith(".py")]
            if set(names) - {IMPORT_ROOTS}:
                merged = Path(stack.enter_context(TemporaryDirectory()))
                _merge_folders(self._folder, Path.cwd(), merged)
                stack.enter_context(chdir(merged))
            yield

    @contextmanager
    def visible(self) -> Iterator[None]:
        """Lets `import` find these modules, and then puts back whatever had their names."""
        if not self._names:
            yield
            return
        with _swapping:
            others = self._withdraw()
            bytecode_setting = sys.dont_write_bytecode
            sys.modules.update(self._modules)
            sys.path[:0] = self._roots
            sys.dont_write_bytecode = True  # a __pycache__ would change the model's hash
            try:
                yield
            finally:
                sys.dont_write_bytecode = bytecode_setting
                for root in self._roots:
                    sys.path.remove(root)
                self._modules = self._withdraw()
                sys.modules.update(others)

    def _withdraw(self) -> dict[str, ModuleType]:
        return {
            name: sys.modules.pop(name)
            for name in list(sys.modules)
            if name.partition(".")[0] in self._names
        }
