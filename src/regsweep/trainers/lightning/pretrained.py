"""Looks at a module's starting weights: how large they are, and which of them are pretrained."""

from collections.abc import Iterator

import torch
from torch import nn

from ...config.keys import is_under
from ...config.regularisers import RegConfig
from ...nn.user.names import is_included
from ...nn.user.roles import Role, find_role
from .digests import digest_of

# Below this share, weights that ignore the seed are more likely a fixed table than a backbone.
_LEAST_PRETRAINED_SHARE = 0.25


def _weights(module: nn.Module) -> Iterator[tuple[str, nn.Parameter, Role]]:
    for name, tensor in module.named_parameters():
        if nn.parameter.is_lazy(tensor):
            continue
        role = find_role(module, name, tensor)
        if role is not Role.BIAS:
            yield name, tensor, role


def find_largest_norm(module: nn.Module, reg: RegConfig) -> float | None:
    """Returns the largest norm of a unit's weights, or None if max-norm can bind no layer."""
    norms = [
        float(tensor.detach().float().flatten(1).norm(dim=1).max())
        for name, tensor, role in _weights(module)
        if role is Role.WEIGHT_WITH_UNITS and is_included(name, reg)
    ]
    if any(nn.parameter.is_lazy(tensor) for tensor in module.parameters()):
        norms.append(1.0)  # about what PyTorch starts a layer with
    return max(norms, default=None)


def digest_weights_by_name(module: nn.Module) -> dict[str, tuple[str, int]]:
    """Returns each weight's digest and size. One that is constant tells nothing, so is left out."""
    return {
        name: (digest_of(tensor), tensor.numel())
        for name, tensor, _ in _weights(module)
        if not torch.all(tensor == tensor.flatten()[0])
    }


def find_backbone(
    first: dict[str, tuple[str, int]], second: dict[str, tuple[str, int]]
) -> list[str]:
    """Returns the largest modules whose starting weights are the same under two seeds.

    If the whole model is, its last layer is taken for the head.
    """
    loaded = [name for name in first if first[name] == second.get(name)]
    sizes = {name: size for name, (_, size) in first.items()}
    if sum(sizes[name] for name in loaded) < _LEAST_PRETRAINED_SHARE * sum(sizes.values()):
        return []
    if len(loaded) == len(first):
        loaded = loaded[:-1]
    fresh = first.keys() - set(loaded)
    modules = []
    for name in loaded:
        words = name.split(".")
        prefixes = (".".join(words[:length]) for length in range(1, len(words) + 1))
        largest = next(p for p in prefixes if not any(is_under(other, p) for other in fresh))
        modules.append(largest.replace("_orig_mod.", ""))
    return list(dict.fromkeys(modules))
