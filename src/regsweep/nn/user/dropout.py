"""Takes over the dropout layers of a user's module, whatever p its author gave them."""

from collections.abc import Collection
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.nn.modules.dropout import _DropoutNd

from ...config.regularisers import DropoutConfig
from ...config.section import show
from ...core.errors import InputError
from ...regularisers.dropout import Noise


def find_dropout_layers(module: nn.Module) -> dict[str, nn.Module]:
    """Returns every layer that has a dropout rate, in the order of definition."""
    return {
        name: layer
        for name, layer in module.named_modules()
        if isinstance(layer, _DropoutNd | nn.MultiheadAttention)
        or (isinstance(layer, nn.RNNBase) and layer.num_layers > 1)
    }


def rate_attribute(layer: nn.Module) -> str:
    return "p" if isinstance(layer, _DropoutNd) else "dropout"


def drop_by_own_key(noise: Noise, x: torch.Tensor, share_mask: bool = False) -> torch.Tensor:
    """Draws the mask's key from PyTorch's generator.

    Gradient checkpointing rewinds that before it runs a layer again, and so gets the same mask.
    """
    key = torch.randint(1 << 32, (1,)).to(x.device)
    return noise.sample_one(x, key, share_mask=share_mask)


class DrivenDropout:
    """Gives each `nn.Dropout` regsweep's own noise. Other kinds keep PyTorch's, at regsweep's p.

    Args:
        at_input: The names of the layers that stand for the input: dropout layers that receive it,
            and embeddings that look it up. They get `reg.dropout.input`. If there are none,
            `drop_input` applies it.
    """

    def __init__(
        self,
        module: nn.Module,
        config: DropoutConfig,
        like: torch.Tensor,
        at_input: Collection[str],
    ) -> None:
        self._module = module
        self._at_input = at_input
        self.start_pass(drops=False)
        self._input = Noise([0 if at_input else config.input], [config], like)
        self.hidden = {
            name: layer
            for name, layer in find_dropout_layers(module).items()
            if name not in at_input
        }
        if isinstance(config.hidden, list) and len(config.hidden) != len(self.hidden):
            raise InputError(
                f"reg.dropout.hidden={show(config.hidden)}: give one p, or one for each of the "
                f"model's {len(self.hidden)} dropout layers ({', '.join(self.hidden)})"
            )
        if config.hidden and not self.hidden:
            raise InputError(
                f"reg.dropout.hidden has no effect: {type(module).__name__} has no dropout layer; "
                "add nn.Dropout, or set reg.dropout.hidden=0"
            )
        rates = dict.fromkeys(at_input, config.input)
        for index, name in enumerate(self.hidden):
            rates[name] = config.hidden_rate(index)
        for name, p in rates.items():
            layer = module.get_submodule(name)
            if isinstance(layer, nn.Dropout | nn.Embedding | nn.EmbeddingBag):
                # A hook also keeps a transformer layer off its fused path, which would skip the
                # test-time scaling.
                layer.register_forward_hook(partial(self._after_layer, Noise([p], [config], like)))
            if isinstance(layer, nn.Dropout):
                layer.p = 0
            elif not isinstance(layer, nn.Embedding | nn.EmbeddingBag):
                setattr(layer, rate_attribute(layer), p)

    def start_pass(self, drops: bool, share_mask: bool = False) -> None:
        """Says whether the coming forward pass drops units."""
        self._drops = drops
        self._share_mask = share_mask

    def drop_input(self, x: torch.Tensor) -> torch.Tensor:
        return self._apply(self._input, x)

    def _after_layer(
        self, noise: Noise, layer: nn.Module, inputs: Any, output: torch.Tensor
    ) -> torch.Tensor:
        if self._module.training and not layer.training:
            return output  # a frozen part, which the module keeps in evaluation mode
        return self._apply(noise, output)

    def _apply(self, noise: Noise, x: torch.Tensor) -> torch.Tensor:
        if not noise.is_on:
            return x
        if x.dtype in (torch.bfloat16, torch.float16):  # the kernels know neither
            return self._apply(noise, x.float()).to(x.dtype)
        if self._drops:
            return drop_by_own_key(noise, x, self._share_mask)
        return noise.expect(x.unsqueeze(0))[0]

    def describe(self) -> list[str]:
        lines = [f"{name}: reg.dropout.input" for name in self._at_input or ["input"]]
        for name, layer in self.hidden.items():
            noise = "" if isinstance(layer, nn.Dropout) else ", with PyTorch's own noise"
            lines.append(f"{name} ({type(layer).__name__}): reg.dropout.hidden{noise}")
        return lines
