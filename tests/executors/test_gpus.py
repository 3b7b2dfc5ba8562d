"""A GPU that can be counted but not used. PyTorch's CPU build stands in, with a few patches."""

import os
import subprocess

import pytest
import torch

from ray_support import isolated, require_ray
from regsweep.core.errors import InputError
from regsweep.executors.gpus import Gpus, refuse_or_explain, try_gpus
from support import REGSWEEP, TINY, UNTRACKED

TOO_OLD = "The NVIDIA driver on your system is too old (found version 12040)"
OLD_DRIVER = f'''
import os
from importlib import metadata

real_version = metadata.version
metadata.version = lambda name: real_version(name).removesuffix("+cpu")
real_property = metadata.Distribution.version
metadata.Distribution.version = property(lambda self: real_property.fget(self).removesuffix("+cpu"))


def fail(*_):
    raise RuntimeError("{TOO_OLD}. Please update your GPU driver.")


class Patcher:
    """Patches torch.cuda when the next of PyTorch's modules is imported after it."""

    def find_spec(self, name, *_):
        cuda = sys.modules.get("torch.cuda")
        if name == "torch.autograd" and cuda:
            cuda.device_count = lambda: int(os.environ.get("CUDA_VISIBLE_DEVICES") != "")
            for function in ("init", "get_rng_state", "set_device"):
                setattr(cuda, function, lambda *_: fail())


import sys
sys.meta_path.insert(0, Patcher())
'''


@pytest.mark.system
@pytest.mark.parametrize("executor", ["local", "ray"])
def test_with_an_old_driver_a_sweep_uses_the_cpu_and_says_why(executor, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(OLD_DRIVER)
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": path, "RAY_OVERRIDE_RESOURCES": '{"GPU": 1}'}
    environment.pop("RAY_ADDRESS", None)
    command = [*REGSWEEP, "sweep", *TINY, UNTRACKED, "workers=1", f"executor={executor}"]
    if executor == "ray":
        require_ray()
        command = isolated(*command)
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (line,) = done.stderr.splitlines()
    assert f"({TOO_OLD}), so training uses the CPU" in line


def test_an_old_driver_leaves_no_gpu_and_its_reason(monkeypatch):
    def fail():
        raise RuntimeError(f"{TOO_OLD}. Please update your GPU driver.")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "init", fail)
    gpus = try_gpus()
    assert gpus == Gpus(usable=(), fault=TOO_OLD)
    assert "so training uses the CPU" in refuse_or_explain(gpus, "auto", "here")
    with pytest.raises(InputError, match=r"device=cuda: .* too old .* use device=cpu"):
        refuse_or_explain(gpus, "cuda", "here")


def test_a_gpu_too_old_for_the_build_is_left_out(monkeypatch):
    def ones(size, device):
        if device == "cuda:0":
            raise RuntimeError("CUDA error: no kernel image is available\nCompile with ...")
        return torch.zeros(size)

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "init", lambda: None)
    monkeypatch.setattr(torch.cuda, "get_device_capability", [(6, 1), (9, 0), (9, 0)].__getitem__)
    monkeypatch.setattr(torch, "ones", ones)
    assert try_gpus() == Gpus(usable=(1, 2), fault="CUDA error: no kernel image is available")
