"""Sorts the parameters of a user's module by the regularisers that apply to them."""

from torch import nn

from ...core.errors import InputError
from ..parameter import Parameter
from .roles import Role, find_role


def find_parameters(module: nn.Module) -> dict[Parameter, nn.Parameter]:
    """Returns each trained tensor, keyed by a view of it as a cohort of one."""
    found = {}
    for name, tensor in module.named_parameters():
        if not tensor.requires_grad:
            continue
        role = find_role(module, name, tensor)
        is_weight = role is not Role.BIAS
        tensor.data = tensor.data.contiguous()
        value = tensor.detach().view(1, len(tensor) if is_weight else 1, -1)
        has_units = role is Role.WEIGHT_WITH_UNITS
        found[Parameter(name, value, is_weight=is_weight, has_units=has_units)] = tensor
    if not found:
        raise InputError(f"{type(module).__name__} has no parameters to train")
    return found


def describe_parameters(parameters: list[Parameter]) -> list[str]:
    lines = []
    for parameter in parameters:
        if parameter.has_units:
            lines.append(f"{parameter.name}: penalties, max-norm")
        elif parameter.is_weight:
            lines.append(f"{parameter.name}: penalties")
    n_exempt = len(parameters) - len(lines)
    if n_exempt:
        lines.append(f"{n_exempt} biases and normalisation parameters: none")
    return lines
