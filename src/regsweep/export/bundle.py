"""Gathers the code that a model carries, and lists the libraries which that code needs."""

import hashlib
import sys
import zipfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from ..core.imports import follow_imports, list_imports
from ..core.package import package_files
from .isolation import list_module_names

ENTRY = "export.loader"
_ROOT = "package"
# By import name. Searching all that is installed is slow, so that is only for a user's imports.
_LIBRARIES = {
    "mlflow": "mlflow",
    "numba": "numba",
    "numpy": "numpy",
    "pandas": "pandas",
    "PIL": "pillow",
    "pydantic": "pydantic",
    "safetensors": "safetensors",
    "torch": "torch",
}


def gather_sources() -> dict[str, bytes]:
    """Returns the entry module and all of this package that it imports, by path."""
    files = {f"{_ROOT}/{name}": path for name, path in package_files().items()}
    del files[f"{_ROOT}/__init__.py"]  # it offers the sweep, which a model does not carry
    entry = f"{_ROOT}/{ENTRY.replace('.', '/')}.py"
    sources = {"__init__.py": b""}
    for name, path in follow_imports(entry, files.get).items():
        sources[name.removeprefix(f"{_ROOT}/")] = path.read_bytes()
    return sources


def write_bundle(sources: dict[str, bytes], folder: Path) -> Path:
    """Writes the sources as a zipped package, named by its content so that versions never clash.

    Python imports from a zip file without writing bytecode, so loading leaves the folder as it was.
    """
    name = f"regsweep_model_{hashlib.sha256(repr(sources).encode()).hexdigest()[:16]}"
    folder.mkdir()
    with zipfile.ZipFile(folder / f"{name}.zip", "w") as archive:
        for path, source in sources.items():
            entry = zipfile.ZipInfo(f"{name}/{path}")  # a bare ZipInfo has a fixed date
            archive.writestr(entry, source)
    return folder / f"{name}.zip"


def list_requirements(user_code: Path) -> list[str]:
    """Pins regsweep's libraries for inference, and the installed ones that the user's files use."""
    imported = set()
    for path in user_code.rglob("*.py"):
        package = path.relative_to(user_code).parts[:-1]
        imported |= {parts[0] for parts in list_imports(path, package)}
    local = list_module_names(user_code)
    # An index may hold a stranger's package under regsweep's name.
    others = imported - {*_LIBRARIES, *sys.stdlib_module_names, *local, "regsweep"}
    distributions = list(_LIBRARIES.values())
    if others:
        providers = metadata.packages_distributions()
        for name in others:
            distributions += providers.get(name, [])
    return _pin(distributions)


def _pin(distributions: Iterable[str]) -> list[str]:
    # A local version, such as 2.13.0+cpu, is on no public index.
    return sorted({f"{name}=={metadata.version(name).partition('+')[0]}" for name in distributions})
