"""Says which regularisers can act on each parameter of a user's module."""

from enum import IntEnum

import torch
from torch import nn
from torch.nn.utils import parametrize

# A row of these layers' weights is one unit's incoming weights. That is not so for embeddings or
# transposed filters.
_WITH_UNITS = (
    nn.Linear,
    nn.Conv1d,
    nn.Conv2d,
    nn.Conv3d,
    nn.MultiheadAttention,
    nn.RNNBase,
    nn.RNNCellBase,
)


class Role(IntEnum):
    """In the order of `regularisers.update.rates_by_kind`."""

    BIAS = 0
    WEIGHT = 1
    WEIGHT_WITH_UNITS = 2


def find_role(module: nn.Module, name: str, tensor: torch.Tensor) -> Role:
    path, _, local_name = name.rpartition(".")
    layer = module.get_submodule(path)
    if tensor.ndim < 2 or "bias" in local_name or "Norm" in type(layer).__name__:
        return Role.BIAS
    if isinstance(layer, parametrize.ParametrizationList):
        layer = module.get_submodule(".".join(path.split(".")[:-2]))
        has_units = local_name == "original0" and _is_lengths(tensor)
    elif local_name.endswith("_g"):
        has_units = _is_lengths(tensor)
    else:
        # The layer rescales these before it uses them, which would undo a limit.
        is_spectral = local_name.endswith("_orig") and hasattr(layer, f"{local_name[:-5]}_u")
        has_units = not is_spectral and not local_name.endswith("_v")
    if has_units and isinstance(layer, _WITH_UNITS):
        return Role.WEIGHT_WITH_UNITS
    return Role.WEIGHT


def _is_lengths(tensor: torch.Tensor) -> bool:
    """Weight normalisation keeps each unit's length in a column, so a limit on that binds."""
    return tensor.numel() == len(tensor)
