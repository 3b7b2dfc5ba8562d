"""The built-in networks: an MLP, and a ConvNet, which is an MLP on top of convolutions."""

from collections.abc import Iterator, Sequence

import torch

from ...config.member import Member
from ...config.training import ModelConfig
from ...core.seeds import open_stream
from ...regularisers.dropout import Noise
from ..layers import ConvPool, Dense, Dropout, Layer, Maxout, Relu, Smooth
from ..network import Network, Parameter, Update
from .plan import plan_layers


class StackedNetwork(Network):
    """Input dropout, then (weights, activation, dropout) for each hidden layer, then the output layer."""

    def __init__(
        self,
        members: Sequence[Member],
        input_shape: Sequence[int],
        n_outputs: int,
        like: torch.Tensor,
    ) -> None:
        setting = members[0].setting
        dropouts = [member.setting.reg.dropout for member in members]
        self.shapes = plan_layers(setting, input_shape, n_outputs)
        self.parameters = []
        self.layers: list[Layer] = []
        for index, shape in enumerate(self.shapes):
            if index:
                self.layers.append(_activation(setting.model))
            rates = [
                dropout.hidden_rate(index - 1) if index else dropout.input for dropout in dropouts
            ]
            self.layers.append(Dropout(Noise(rates, dropouts, like)))
            weight = Parameter(
                f"{index}.weight",
                like.new_empty(len(members), shape.n_rows, shape.fan_in),
                True,
                True,
            )
            bias = Parameter(
                f"{index}.bias", like.new_empty(len(members), 1, shape.n_rows), False, False
            )
            self.parameters += [weight, bias]
            self.layers.append(
                (ConvPool if shape.n_positions else Dense)(weight, bias, is_first=not index)
            )
        self._dropouts = [layer for layer in self.layers if isinstance(layer, Dropout)]
        self.n_keys = len(self._dropouts)

    def initialise_(self, position: int, member: Member) -> None:
        """Draws a member's weights uniformly from ±1/√fan_in, as `torch.nn` does."""
        stream = open_stream("weights", member.seed, member.fold)
        for index, parameter in enumerate(self.parameters):
            uniform = torch.from_numpy(
                stream.random(tuple(parameter.value.shape[1:]), dtype="float32")
            )
            parameter.value[position] = (2 * uniform - 1) * self.shapes[index // 2].fan_in ** -0.5

    def forward(self, x: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
        return self._run(x, keys, share_mask=False)

    def evaluate(self, x: torch.Tensor, keys: torch.Tensor | None = None) -> torch.Tensor:
        return self._run(x, keys, share_mask=True)

    def _run(self, x: torch.Tensor, keys: torch.Tensor | None, share_mask: bool) -> torch.Tensor:
        own_keys = [None] * self.n_keys if keys is None else keys.unbind()
        for dropout, key in zip(self._dropouts, own_keys, strict=True):
            dropout.keys, dropout.share_mask = key, share_mask
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def activations(self, x: torch.Tensor) -> Iterator[torch.Tensor]:
        """Yields each hidden layer's output in the full network."""
        for layer in self.layers:
            if isinstance(layer, Dropout):
                layer.keys = None
                if layer is not self.layers[0]:
                    yield x
            x = layer.forward(x)

    def backward(self, gradient: torch.Tensor, update: Update) -> None:
        for layer in self.layers[:0:-1]:  # nothing below the input's dropout is trained
            gradient = layer.backward(gradient, update)

    def describe(self) -> list[str]:
        lines = ["input: reg.dropout.input"]
        for index, shape in enumerate(self.shapes):
            kind = "convolution" if shape.n_positions else "dense"
            after = "" if index == len(self.shapes) - 1 else ", then reg.dropout.hidden"
            lines.append(
                f"layer {index} ({kind}, {shape.fan_in} to {shape.n_rows}): penalties, max-norm{after}"
            )
        return lines


def _activation(model: ModelConfig) -> Layer:
    if model.activation == "maxout":
        return Maxout(model.maxout_pieces)
    return Relu() if model.activation == "relu" else Smooth(model.activation)
