"""What a result came from: code, libraries, hardware and commit."""

import hashlib
import os
import platform
import subprocess
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np

from .package import package_files

# The libraries that decide a result's bits.
NUMERIC_LIBRARIES = ("numba", "numpy", "optuna", "pandas", "pytorch-lightning", "scipy", "torch")
_OTHER_LIBRARIES = ("duckdb", "hydra-core", "mlflow")
# Each of these forces a library's choice of kernels.
_KERNEL_VARIABLES = (
    "OPENBLAS_CORETYPE",
    "ATEN_CPU_CAPABILITY",
    "ONEDNN_MAX_CPU_ISA",
    "MKL_ENABLE_INSTRUCTIONS",
)


def digest_files(files: Mapping[str, Path | bytes]) -> str:
    """Returns the SHA-256 of some files' names and contents."""
    digest = hashlib.sha256()
    for name, file in sorted(files.items()):
        content = file if isinstance(file, bytes) else file.read_bytes()
        digest.update(name.encode() + hashlib.sha256(content).digest())
    return digest.hexdigest()


@cache
def package_digest() -> str:
    return digest_files(package_files())


@cache
def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in sorted(NUMERIC_LIBRARIES + _OTHER_LIBRARIES):
        versions[name] = metadata.version(name)
    return versions


def describe_hardware() -> dict[str, str]:
    """Returns what decides which kernels the numeric libraries pick."""
    instructions = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    hardware = {
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": _name_cpu(),
        "instructions": " ".join(instructions),
    }
    return hardware | {name: os.environ[name] for name in _KERNEL_VARIABLES if name in os.environ}


def _name_cpu() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists():
        for line in cpuinfo.read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor()


def git_state() -> tuple[str | None, bool | None]:
    """Returns the commit, and whether tracked files differ from it; None outside a repository."""
    try:
        commit = _run_git("rev-parse", "HEAD")
        changes = _run_git("--no-optional-locks", "status", "--porcelain", "-uno")
    except (OSError, subprocess.CalledProcessError):
        return None, None
    return commit, bool(changes)


def _run_git(*words: str) -> str:
    done = subprocess.run(["git", *words], capture_output=True, text=True, check=True)
    return done.stdout.strip()
