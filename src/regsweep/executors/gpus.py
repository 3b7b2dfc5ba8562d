"""Finds the GPUs that PyTorch can really use. It also counts those whose driver is too old."""

import json
import subprocess
import sys
from dataclasses import dataclass
from importlib import metadata

from ..core.errors import InputError

# For a process that trains on the CPU. Libraries save the random state of every GPU that they can
# count, and fail if it cannot be started.
NO_GPUS = {"CUDA_VISIBLE_DEVICES": ""}


@dataclass(frozen=True)
class Gpus:
    """The indices of the GPUs that work, and what is wrong with any other."""

    usable: tuple[int, ...] = ()
    fault: str | None = None


def find_gpus() -> Gpus:
    """Tries the GPUs in a process of its own, so that this one holds none of their memory."""
    if metadata.version("torch").endswith("+cpu") or sys.platform == "darwin":
        return Gpus()  # known without the second that importing it takes
    code = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import report; report()"
    done = subprocess.run(
        [sys.executable, "-c", code], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        return Gpus(fault=last_line or f"trying it ended Python with code {done.returncode}")
    usable, fault = json.loads(done.stdout.splitlines()[-1])
    return Gpus(tuple(usable), fault)


def report() -> None:
    gpus = try_gpus()
    print("\n" + json.dumps([gpus.usable, gpus.fault]))


def try_gpus() -> Gpus:
    """Runs a kernel on one GPU of each generation, since a build of PyTorch serves only some."""
    import torch

    if not torch.cuda.device_count():
        return Gpus()
    try:
        torch.cuda.init()
    except Exception as error:
        return Gpus(fault=_first_sentence(error))
    usable = []
    fault = None
    working_generations = set()
    for index in range(torch.cuda.device_count()):
        generation = torch.cuda.get_device_capability(index)
        try:
            if generation not in working_generations:
                torch.ones(1, device=f"cuda:{index}").add_(1).item()
        except Exception as error:
            fault = _first_sentence(error)
        else:
            working_generations.add(generation)
            usable.append(index)
    return Gpus(tuple(usable), fault)


def refuse_or_explain(gpus: Gpus, device: str, where: str) -> str | None:
    """Raises if `device` demands a GPU and none works. Else returns why one is left alone."""
    if not gpus.fault:
        if device == "cuda" and not gpus.usable:
            raise InputError(
                f"device=cuda: PyTorch finds no CUDA device {where}; use device=cpu or device=auto"
            )
        return None
    trouble = f"PyTorch cannot use a GPU {where} ({gpus.fault})"
    advice = "update the NVIDIA driver, or install a build of PyTorch that suits it and the GPU"
    if gpus.usable:
        return f"{trouble}, so training uses the others"
    if device == "cuda":
        raise InputError(f"device=cuda: {trouble}; use device=cpu, or {advice}")
    return f"{trouble}, so training uses the CPU. To use the GPU, {advice}"


def _first_sentence(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
