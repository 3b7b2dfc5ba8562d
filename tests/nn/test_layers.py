"""A layer needs only a forward pass, and one with a backward pass of its own agrees with that."""

import numpy as np
import pytest
import torch
from torch import nn

from regsweep.nn.keys import draw_training_keys
from regsweep.nn.layers import (
    ConvPool,
    Dense,
    Dropout,
    Layer,
    Maxout,
    Mode,
    Relu,
    Sequential,
    Smooth,
)
from regsweep.nn.parameter import Parameter
from regsweep.nn.tree import LayerTree
from regsweep.regularisers.dropout import Noise
from training import fresh

LIKE = torch.empty(0, dtype=torch.float64)
MEMBER = fresh({}).member


class BatchNorm(Layer):
    def __init__(self, width):
        gain = LIKE.new_empty(1, 1, width)
        self.parameters = [Parameter("gain", gain, is_weight=False, has_units=False)]
        self.buffers = {"mean": LIKE.new_zeros(1, width), "variance": LIKE.new_ones(1, width)}

    def initialise_(self, position, stream):
        self.parameters[0].value[position] = 1

    def forward(self, x, mode):
        statistics = self.buffers["mean"][0], self.buffers["variance"][0]
        gain = self.parameters[0].leaf[0, 0]
        return nn.functional.batch_norm(x[0], *statistics, gain, training=mode.is_training)[None]


class Residual(Layer):
    def __init__(self, branch):
        self.children = [Sequential(branch)]

    def forward(self, x, mode):
        return x + self.children[0].forward(x, mode)


class Tree(LayerTree):
    def describe(self):
        return []


def dropout(n_members=1, p=0.3):
    return Dropout(Noise([p] * n_members, [MEMBER.setting.reg.dropout] * n_members, LIKE))


def gradients_of(record, layer, x, mode):
    found = {}
    with torch.no_grad():
        output, backward = record(layer, x.clone(), mode, needs_gradient=True)
    above = torch.linspace(-1, 1, output.numel()).view_as(output).to(output)
    below = backward(above, lambda parameter, gradient: found.update({parameter.name: gradient}))
    return output, below, found


@pytest.mark.parametrize(
    "layer",
    [
        ConvPool("filters", (2, 3, 36), LIKE, channels_first=False),
        Relu(),
        Maxout(2),
        *map(Smooth, ["sigmoid", "tanh", "gelu", "silu"]),
        dropout(n_members=2),
        Sequential([Dense("first", (2, 4, 36), LIKE), Relu(in_place=True), Maxout(2)]),
    ],
    ids=lambda layer: type(layer).__name__,
)
def test_a_hand_written_backward_pass_gives_what_autograd_does(layer):
    for part in layer.walk():
        for position in range(2):
            part.initialise_(position, np.random.default_rng(position))
    x = torch.from_numpy(np.random.default_rng(0).standard_normal((2, 5, 3, 3, 4)))
    mode = Mode(is_training=True, keys={layer: torch.tensor([1, 2])})
    assert type(layer).record is not Layer.record
    by_hand = gradients_of(type(layer).record, layer, x, mode)
    torch.testing.assert_close(by_hand, gradients_of(Layer.record, layer, x, mode))


def test_a_tree_with_buffers_and_only_forward_passes_trains_as_plain_pytorch_does():
    branch = [BatchNorm(4), Relu(), Dense("inner", (1, 4, 4), LIKE)]
    tree = Tree(Sequential([Dense("first", (1, 4, 3), LIKE), Residual(branch)]))
    tree.initialise_(0, MEMBER)
    first, inner = nn.Linear(3, 4).double(), nn.Linear(4, 4).double()
    norm = nn.BatchNorm1d(4).double()
    plain = {"gain": norm.weight}
    for name, layer in {"first": first, "inner": inner}.items():
        plain |= {f"{name}.weight": layer.weight, f"{name}.bias": layer.bias}
    for name, tensor in plain.items():
        tensor.data = tree.tensors()[name].clone().view_as(tensor)

    def run_plain(x):
        hidden = first(x)
        return hidden + inner(norm(hidden).relu())

    x = torch.from_numpy(np.random.default_rng(0).standard_normal((1, 8, 3)))
    output = tree.forward(x, torch.empty(0, 1))
    gradients = {}
    tree.backward(2 * output, lambda parameter, found: gradients.update({parameter.name: found}))
    run_plain(x[0]).square().sum().backward()
    for name, tensor in plain.items():
        torch.testing.assert_close(gradients[name].view_as(tensor), tensor.grad)

    norm.eval()
    torch.testing.assert_close(tree.evaluate(x)[0], run_plain(x[0]))
    torch.testing.assert_close(tree.tensors()["mean"][0], norm.running_mean)
    assert not torch.allclose(tree.evaluate(x), output)


def test_a_layer_with_another_stream_moves_no_dropout_mask():
    other = dropout()
    other.stream = "another regulariser"
    without = draw_training_keys(Tree(Sequential([dropout(), dropout()])), MEMBER, 0, n_steps=4)
    keys = draw_training_keys(Tree(Sequential([dropout(), other, dropout()])), MEMBER, 0, n_steps=4)
    assert np.array_equal(keys[:, [0, 2]], without)
    assert len(np.unique(keys)) == 12
