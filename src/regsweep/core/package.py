"""Where regsweep's own source lies."""

from importlib import resources
from pathlib import Path

# Found by its name, so that moving this file cannot shrink the code hash or an exported model.
PACKAGE = Path(str(resources.files("regsweep"))).resolve()


def package_files() -> dict[str, Path]:
    return {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
