"""Weights as bytes. Their digest is that of these bytes, so it covers the tensors' names."""

from collections.abc import Mapping

import safetensors.torch
import torch


def serialise(tensors: Mapping[str, torch.Tensor]) -> bytes:
    # Copies, since safetensors refuses tensors that share memory, as tied weights do.
    copies = {}
    for name, tensor in tensors.items():
        copies[name] = tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
    return safetensors.torch.save(copies)
