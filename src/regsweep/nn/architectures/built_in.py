"""The built-in networks: an MLP, and a ConvNet, which is an MLP on top of convolutions."""

import torch

from ...config.cohort import Cohort
from ...regularisers.dropout import Noise
from ..layers import ConvPool, Dense, Dropout, Layer, Maxout, Mode, Relu, Sequential, Smooth
from ..network import Blueprint
from ..plan import LayerShape, plan_layers
from ..tree import LayerTree


class BuiltInNetwork(LayerTree):
    """Input dropout, then (weights, activation, dropout) for each hidden layer, then the output."""

    def __init__(self, blueprint: Blueprint) -> None:
        cohort = blueprint.cohort
        input_shape = blueprint.input_shape
        self.shapes = cohort.shared(
            lambda setting: plan_layers(setting, input_shape, blueprint.n_outputs)
        )
        dropouts = cohort.each(lambda setting: setting.reg.dropout)
        rates = [dropout.input for dropout in dropouts]
        blocks: list[Layer] = [Dropout(Noise(rates, dropouts, blueprint.like))]
        *hidden_shapes, output_shape = self.shapes
        for index, shape in enumerate(hidden_shapes):
            rates = [dropout.hidden_rate(index) for dropout in dropouts]
            noise = Noise(rates, dropouts, blueprint.like)
            weighted = _weighted(index, shape, blueprint)
            blocks.append(Sequential([weighted, _activation(cohort), Dropout(noise)]))
        blocks.append(_weighted(len(hidden_shapes), output_shape, blueprint))
        super().__init__(Sequential(blocks))

    @torch.no_grad()
    def activations(self, x: torch.Tensor) -> list[torch.Tensor]:
        """Returns each hidden layer's output in the full network."""
        mode = Mode(is_training=False, keys={})
        outputs = []
        for block in self.root.children[:-1]:
            x = block.forward(x, mode)
            outputs.append(x)
        return outputs[1:]

    def describe(self) -> list[str]:
        lines = ["input: reg.dropout.input"]
        for index, shape in enumerate(self.shapes):
            kind = "convolution" if shape.n_positions else "dense"
            line = f"layer {index} ({kind}, {shape.fan_in} to {shape.n_rows}): penalties, max-norm"
            if index < len(self.shapes) - 1:
                line += ", then reg.dropout.hidden"
            lines.append(line)
        return lines


def _weighted(index: int, shape: LayerShape, blueprint: Blueprint) -> Layer:
    sizes = (len(blueprint.cohort), shape.n_rows, shape.fan_in)
    if shape.n_positions:
        return ConvPool(str(index), sizes, blueprint.like, channels_first=index == 0)
    return Dense(str(index), sizes, blueprint.like)


def _activation(cohort: Cohort) -> Layer:
    model = cohort.shared(lambda setting: setting.model)
    if model.activation == "maxout":
        return Maxout(model.maxout_pieces)
    if model.activation == "relu":
        return Relu(in_place=True)
    return Smooth(model.activation)
