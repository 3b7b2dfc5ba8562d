"""Sorts the parameters of a user's module by the regularisers that apply to them."""

from torch import nn

from ...core.errors import InputError
from ..parameter import Parameter

# A row of these layers' weights is one unit's incoming weights. That is not so for embeddings or transposed filters.
_WITH_UNITS = (
    nn.Linear,
    nn.Conv1d,
    nn.Conv2d,
    nn.Conv3d,
    nn.MultiheadAttention,
    nn.RNNBase,
    nn.RNNCellBase,
)


def find_parameters(module: nn.Module) -> dict[Parameter, nn.Parameter]:
    """Returns each trained tensor, keyed by a view of it as a cohort of one."""
    found = {}
    for name, tensor in module.named_parameters():
        if not tensor.requires_grad:
            continue
        owner, _, own_name = name.rpartition(".")
        layer = module.get_submodule(owner)
        is_weight = (
            tensor.ndim > 1 and "bias" not in own_name and "Norm" not in type(layer).__name__
        )
        tensor.data = tensor.data.contiguous()
        value = tensor.detach().view(1, len(tensor) if is_weight else 1, -1)
        found[Parameter(name, value, is_weight, is_weight and isinstance(layer, _WITH_UNITS))] = (
            tensor
        )
    if not found:
        raise InputError(f"{type(module).__name__} has no parameters to train")
    return found


def describe_parameters(parameters: list[Parameter]) -> list[str]:
    lines = [f"{p.name}: penalties{', max-norm' * p.has_units}" for p in parameters if p.is_weight]
    n_exempt = sum(not parameter.is_weight for parameter in parameters)
    return lines + [f"{n_exempt} biases and normalisation parameters: none"] * bool(n_exempt)
