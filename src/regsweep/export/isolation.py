"""Keeps a model's own files, such as net.py, apart from other modules of the same names."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

_swapping = threading.RLock()


class UserModules:
    """The modules in a folder. They import each other by plain names, which they borrow."""

    def __init__(self, folder: Path) -> None:
        self._folder = str(folder.resolve())
        self._names = {path.stem for path in folder.glob("*")} - sys.stdlib_module_names
        self._modules: dict[str, ModuleType] = {}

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
            sys.path.insert(0, self._folder)
            sys.dont_write_bytecode = True  # a __pycache__ would change the model's hash
            try:
                yield
            finally:
                sys.dont_write_bytecode = bytecode_setting
                sys.path.remove(self._folder)
                self._modules = self._withdraw()
                sys.modules.update(others)

    def _withdraw(self) -> dict[str, ModuleType]:
        return {
            name: sys.modules.pop(name)
            for name in list(sys.modules)
            if name.partition(".")[0] in self._names
        }
