"""What runs in a Ray worker. Its imports wait until the node's libraries have been checked."""

import os
import pickle
import socket
import sys
from dataclasses import dataclass
from functools import lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any

_N_KEPT = 2  # the dataset and the test rows

_shared: dict[int, Any] = {}


@dataclass(frozen=True)
class Setup:
    """What a worker should have.

    Attributes:
        versions: The driver's numeric libraries.
        hardware: The driver's, as `provenance` describes it.
        code_folders: Where the user's code lies. These and `directory` may be relative to where
            Ray starts a worker.
    """

    versions: dict[str, str]
    hardware: dict[str, str]
    code_folders: tuple[Path, ...]
    directory: Path


@dataclass(frozen=True)
class Reply:
    """A worker's answer.

    Attributes:
        result: Pickled, so that the relay hands it on unread.
        refusal: Why this node cannot be used.
        caveat: What the user should know about this node.
    """

    result: bytes = b""
    refusal: str | None = None
    caveat: str | None = None


_readiness: Reply | None = None


def prepare(setup: Setup) -> Reply:
    """Makes this process a worker, once.

    This sets the main thread to flush denormals, and Ray runs every task in that thread.
    """
    global _readiness
    if _readiness is None:
        _readiness = _refuse_other_libraries(setup.versions) or _load(setup)
    return _readiness


def run(setup: Setup, job: bytes, key: int, value: Any) -> Reply:
    """Runs a pickled job. `value` is a view of the node's object store, and `key` names it."""
    readiness = prepare(setup)
    if readiness.refusal:
        return readiness
    from ..base import pickle_outcome

    # Keeping the first view keeps the value on this node, and lets the runner recognise it.
    _shared[key] = _shared.pop(key, value)
    if len(_shared) > _N_KEPT:
        del _shared[next(iter(_shared))]
    result = pickle_outcome(
        lambda: _runner(_assigned_device()).run(pickle.loads(job), _shared[key])
    )
    return Reply(result, caveat=readiness.caveat)


def try_node_gpus() -> Any:
    from ..gpus import try_gpus

    return try_gpus()


def _refuse_other_libraries(versions: dict[str, str]) -> Reply | None:
    differences = []
    for name, wanted in versions.items():
        installed = next(iter(metadata.distributions(name=name)), None)
        found = installed.version if installed else "none"
        if found != wanted:
            differences.append(f"{name} {found} (not {wanted})")
    if not differences:
        return None
    advice = "install the driver's versions on every node, since results depend on them"
    return Reply(refusal=f"Ray node {socket.gethostname()} has {', '.join(differences)}; {advice}")


def _load(setup: Setup) -> Reply:
    sys.path[:0] = [str(folder.resolve()) for folder in setup.code_folders]
    os.chdir(setup.directory)
    from ...core.provenance import describe_hardware
    from ..base import load_libraries
    from ..gpus import NO_GPUS

    if _assigned_device() == "cpu":
        os.environ |= NO_GPUS
    if fault := load_libraries():
        return Reply(refusal=f"a worker cannot start on Ray node {socket.gethostname()}: {fault}")
    hardware = describe_hardware()
    if hardware == setup.hardware:
        return Reply()
    differences = ", ".join(
        f"{key}: {value}" for key, value in hardware.items() if value != setup.hardware.get(key)
    )
    return Reply(
        caveat=f"a Ray node differs from this machine ({differences}), "
        "so a replay may not give equal bytes"
    )


def _assigned_device() -> str:
    import ray

    assigned = ray.get_gpu_ids()
    if not assigned:
        return "cpu"
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    index = visible.split(",").index(str(assigned[0])) if visible else assigned[0]
    return f"cuda:{index}"


@lru_cache(maxsize=1)
def _runner(device: str) -> Any:
    from ...trainers.runner import Runner

    return Runner(device)
