"""Sets the rates of a user's dropout layers, which go on drawing from PyTorch's generator.

So a rate found here does in the user's own code what it did in the sweep, and gradient
checkpointing, which rewinds that generator, draws the same mask in the backward pass.
"""

from functools import partial
from typing import Any

import torch
from torch import nn

from ...config.regularisers import DropoutConfig, RegConfig
from ...config.section import show
from ...core.errors import InputError
from ...nn.user.dropout import drop_by_own_key, find_dropout_layers, rate_attribute
from ...nn.user.names import is_included, refuse_unmatched, value_by_name
from ...regularisers.dropout import Noise


def read_rates(module: nn.Module) -> dict[str, float]:
    layers = find_dropout_layers(module)
    return {name: float(getattr(layer, rate_attribute(layer))) for name, layer in layers.items()}


def as_hidden(rates: dict[str, float]) -> float | list[float]:
    """Spells the layers' rates as a value of `reg.dropout.hidden`."""
    values = list(rates.values())
    if len(set(values)) > 1:
        return values
    return values[0] if values else 0.0


def set_dropout_(module: nn.Module, reg: RegConfig, sets_rates: bool) -> dict[str, float]:
    """Returns each layer's rate. Without `sets_rates`, `reg.dropout.hidden` is not looked at."""
    config = reg.dropout
    rates = read_rates(module)
    if sets_rates:
        _check_rates(module, config, list(rates))
    refuse_unmatched("reg.dropout.layers", config.layers, rates)
    for index, (name, layer) in enumerate(find_dropout_layers(module).items()):
        if not is_included(name, reg):
            continue
        p = config.hidden_rate(index) if sets_rates else rates[name]
        rates[name] = value_by_name(name, config.layers, p)
        _set_layer_(layer, rates[name], config)
    return rates


def _check_rates(module: nn.Module, config: DropoutConfig, names: list[str]) -> None:
    if isinstance(config.hidden, list) and len(config.hidden) != len(names):
        raise InputError(
            f"reg.dropout.hidden={show(config.hidden)}: give one p, or one for each of the "
            f"model's {len(names)} dropout layers ({', '.join(names)})"
        )
    if config.hidden and not names:
        raise InputError(
            f"reg.dropout.hidden has no effect: {type(module).__name__} has no dropout layer; "
            "add nn.Dropout, or set reg.dropout.hidden=0"
        )


def _set_layer_(layer: nn.Module, p: float, config: DropoutConfig) -> None:
    is_usual = (config.noise, config.mask, config.scaling) == ("bernoulli", "example", "inverted")
    if is_usual or not p or not isinstance(layer, nn.Dropout):
        setattr(layer, rate_attribute(layer), p)
        return
    layer.p = 0.0
    layer.register_forward_hook(partial(_add_noise, p, config))


def _add_noise(
    p: float, config: DropoutConfig, layer: nn.Module, inputs: Any, output: torch.Tensor
) -> torch.Tensor:
    # The kernels know no half precision.
    x = output if output.dtype == torch.float64 else output.float()
    noise = Noise([p], [config], x.detach())
    if layer.training:
        return drop_by_own_key(noise, x).to(output.dtype)
    return noise.expect(x.unsqueeze(0))[0].to(output.dtype)
