"""Gathers the code that a model carries, and lists the libraries which that code needs."""

import ast
import hashlib
import sys
import zipfile
from collections.abc import Iterable, Iterator
from importlib import metadata
from importlib.util import resolve_name
from pathlib import Path

from ..core.provenance import package_files

ENTRY = "export.loader"
_ROOT = "package"
# By import name. Looking a name up among all that is installed is slow, so it is done only for a user's own imports.
_LIBRARIES = {
    name: name
    for name in ("mlflow", "numba", "numpy", "pandas", "pydantic", "safetensors", "torch")
}
_LIBRARIES["PIL"] = "pillow"


def gather_sources() -> dict[str, bytes]:
    """Returns the entry module and all of this package that it imports, by path."""
    files = package_files()
    sources = {"__init__.py": b""}  # the real one offers the sweep, which a model does not carry
    waiting = [ENTRY]
    while waiting:
        module = waiting.pop()
        stem = module.replace(".", "/")
        path = next((path for path in (f"{stem}.py", f"{stem}/__init__.py") if path in files), None)
        if path and path not in sources:
            sources[path] = files[path].read_bytes()
            imports = _find_imports(sources[path], ".".join([_ROOT, *path.split("/")[:-1]]))
            waiting += [
                name.removeprefix(f"{_ROOT}.") for name in imports if name.startswith(f"{_ROOT}.")
            ]
            waiting.append(module.rpartition(".")[0])
    return dict(sorted(sources.items()))


def write_bundle(sources: dict[str, bytes], folder: Path) -> Path:
    """Writes the sources as a zipped package, named after its content so that no other version shares the name.

    Python imports from a zip file without writing bytecode, so loading a model leaves its folder as it was.
    """
    name = f"regsweep_model_{hashlib.sha256(repr(sources).encode()).hexdigest()[:16]}"
    folder.mkdir()
    with zipfile.ZipFile(folder / f"{name}.zip", "w") as archive:
        for path, source in sources.items():
            archive.writestr(
                zipfile.ZipInfo(f"{name}/{path}"), source
            )  # a bare ZipInfo has a fixed date
    return folder / f"{name}.zip"


def list_requirements(user_code: Path) -> list[str]:
    """Pins regsweep's libraries for inference, and the installed ones that the user's own files import."""
    imports = (
        name for path in user_code.rglob("*.py") for name in _find_imports(path.read_bytes(), None)
    )
    local = {path.stem for path in user_code.glob("*")}
    # An index may hold a stranger's package under regsweep's name.
    others = {name.partition(".")[0] for name in imports} - {
        *_LIBRARIES,
        *sys.stdlib_module_names,
        *local,
        "regsweep",
    }
    providers = metadata.packages_distributions() if others else {}
    return _pin(
        [*_LIBRARIES.values(), *(name for other in others for name in providers.get(other, []))]
    )


def _pin(distributions: Iterable[str]) -> list[str]:
    # A local version, such as 2.13.0+cpu, is on no public index.
    return sorted({f"{name}=={metadata.version(name).partition('+')[0]}" for name in distributions})


def _find_imports(source: bytes, package: str | None) -> Iterator[str]:
    """Yields each dotted name that may be an imported module. Without a package, relative ones are left out."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
