"""Keeps a model's own files, such as net.py, apart from other modules of the same names."""

import sys
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from pathlib import Path
from types import ModuleType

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


class UserModules:
    """The modules in a folder. They import each other by plain names, which they borrow."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._roots = [str(root) for root in list_roots(folder)]
        self._names = list_module_names(folder)
        self._modules: dict[str, ModuleType] = {}

    @contextmanager
    def building(self) -> Iterator[None]:
        """Is `visible`, and lets a constructor find the files that it opens by relative paths."""
        with self.visible(), chdir(self._folder) if self._names else nullcontext():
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
