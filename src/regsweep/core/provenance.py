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


def digest_files(files: Mapping[str, Path | bytes]) -> str:
    """Returns the SHA-256 of some files' names and contents."""
    digest = hashlib.sha256()
    for name, file in sorted(files.items()):
        digest.update(
            name.encode()
            + hashlib.sha256(file if isinstance(file, bytes) else file.read_bytes()).digest()
        )
    return digest.hexdigest()


@cache
def package_digest() -> str:
    return digest_files(package_files())


@cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {
        name: metadata.version(name) for name in sorted(NUMERIC_LIBRARIES + _OTHER_LIBRARIES)
    }


def describe_hardware() -> dict[str, str]:
    """Returns what decides which kernels the numeric libraries pick."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    model = next(
        (line.partition(":")[2].strip() for line in lines if line.startswith("model name")), None
    )
    found = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    forced = (
        "OPENBLAS_CORETYPE",
        "ATEN_CPU_CAPABILITY",
        "ONEDNN_MAX_CPU_ISA",
        "MKL_ENABLE_INSTRUCTIONS",
    )
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": model or platform.processor(),
        "instructions": " ".join(found),
    } | {name: os.environ[name] for name in forced if name in os.environ}


def git_state() -> tuple[str | None, bool | None]:
    """Returns the working directory's commit and whether tracked files differ from it; None outside a repository."""
    try:
        commit, changes = (
            subprocess.run(
                ["git", *words], capture_output=True, text=True, check=True
            ).stdout.strip()
            for words in (
                ["rev-parse", "HEAD"],
                ["--no-optional-locks", "status", "--porcelain", "-uno"],
            )
        )
    except (OSError, subprocess.CalledProcessError):
        return None, None
    return commit, bool(changes)
