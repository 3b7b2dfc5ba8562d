"""What Ray is started or joined with: its address, its environment and the workers' code."""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib

from ...core import provenance
from ...core.errors import InputError
from ...core.package import package_files
from ..base import WORKER_ENVIRONMENT
from .worker import Setup

# A socket's path has at most 103 bytes on macOS, and Ray adds up to 64 to that of its folder.
_LONGEST_FOLDER = 39
_SHORT_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")
_RELAY_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Or else, under `uv run`, Ray uploads the whole working directory.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Under `ray job submit`, our working_dir replaces the job's.
    "RAY_OVERRIDE_JOB_RUNTIME_ENV": "1",
}


@dataclass(frozen=True)
class Launch:
    """How to start a private Ray, or join a cluster.

    Attributes:
        options: For `ray.init`.
        environment: The relay's own, which a private Ray inherits.
    """

    options: dict[str, Any]
    environment: dict[str, str]
    setup: Setup


def choose_address(given: str | None) -> str | None:
    """Returns the cluster to join, or None for a private Ray."""
    address = given or os.environ.get("RAY_ADDRESS") or "local"
    if address == "local":
        return None
    if address != "auto" and not _is_host_and_port(address):
        name = "executor.address" if given else "RAY_ADDRESS"
        raise InputError(
            f"{name}={address}: give the head's HOST:PORT (usually 6379) or auto, "
            "and run regsweep on one of the cluster's nodes"
        )
    return address


def _is_host_and_port(address: str) -> bool:
    host, _, port = address.rpartition(":")
    return bool(host) and "/" not in host and port.isdecimal() and int(port) < 1 << 16


def make_private_folder() -> Path:
    """Makes a temporary folder whose path is short enough for the sockets that Ray puts in it."""
    for parent in (tempfile.gettempdir(), *_SHORT_FOLDERS):
        with suppress(OSError):
            folder = Path(tempfile.mkdtemp(prefix="regsweep-", dir=parent))
            if len(bytes(folder)) <= _LONGEST_FOLDER:
                return folder
            folder.rmdir()
    raise InputError(
        f"executor=ray: the path {tempfile.gettempdir()} is too long for Ray's sockets, and /tmp "
        "cannot be written; set TMPDIR to a folder with a path of at most 20 characters"
    )


def plan_private(folder: Path, code_folders: Sequence[Path], workers: int | str) -> Launch:
    """Plans a Ray on this machine, with its files in `folder`. It reads the code where it lies."""
    # Unless its home holds this file, Ray asks the clouds' metadata addresses where it is, even
    # with statistics off.
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    environment = {
        "HOME": str(folder),
        "RAY_TMPDIR": str(folder),
        # On any system, this keeps Ray to the loopback address.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        # Whoever can reach Ray can run code in it, this machine's other users included.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }
    options = {
        "address": "local",
        "num_cpus": workers if isinstance(workers, int) else joblib.cpu_count(),
        "include_dashboard": False,
        "_temp_dir": str(folder),
        "runtime_env": {"env_vars": _worker_environment() | {"HOME": str(Path.home())}},
    }
    return Launch(
        options, _relay_environment() | environment, _describe_workers(code_folders, Path.cwd())
    )


def plan_cluster(folder: Path, user_files: Mapping[str, Path], address: str) -> Launch:
    """Plans to join a cluster. Its nodes get regsweep's source and the user's, and no more."""
    shipped = folder / "code"
    for part, files in (("regsweep", package_files()), ("own", user_files)):
        for name, path in files.items():
            (shipped / part / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, shipped / part / name)
    options = {
        "address": address,
        "runtime_env": {"working_dir": str(shipped), "env_vars": _worker_environment()},
    }
    return Launch(options, _relay_environment(), _describe_workers([Path("own")], Path()))


def _relay_environment() -> dict[str, str]:
    path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
    inherited = {name: value for name, value in os.environ.items() if name != "RAY_ADDRESS"}
    return inherited | WORKER_ENVIRONMENT | _RELAY_ENVIRONMENT | {"PYTHONPATH": path}


def _worker_environment() -> dict[str, str]:
    forced_kernels = {
        name: value for name, value in provenance.describe_hardware().items() if name in os.environ
    }
    # A process serves many jobs, perhaps on different GPUs, and CUDA reads
    # CUDA_VISIBLE_DEVICES only once.
    all_gpus = {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1"}
    return WORKER_ENVIRONMENT | forced_kernels | all_gpus


def _describe_workers(code_folders: Sequence[Path], directory: Path) -> Setup:
    versions = {name: provenance.library_versions()[name] for name in provenance.NUMERIC_LIBRARIES}
    return Setup(versions, provenance.describe_hardware(), tuple(code_folders), directory)
