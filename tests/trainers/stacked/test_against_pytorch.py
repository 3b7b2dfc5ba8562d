"""A member of a cohort against `torch.nn` and `torch.optim`, in float64."""

import dataclasses

import numpy as np
import pytest
import torch
from torch import nn

from regsweep.nn.keys import draw_training_keys
from support import random_dataset
from training import fresh, noises_of, start_cohort

REGULARISED = {
    "reg.dropout.input": 0.2,
    "reg.dropout.hidden": 0.3,
    "reg.l2": 0.01,
    "reg.max_norm": 0.55,
}
CONV = {"model.name": "convnet", "model.channels": [3, 4], "model.hidden": [6]}


class Reference(nn.Module):
    """The same network in plain PyTorch. It borrows only the masks."""

    def __init__(self, network, setting, position):
        super().__init__()
        self.setting, self.position, self.layers = setting, position, nn.ModuleList()
        self.noises = noises_of(network)
        self.n_members = len(network.parameters[0].value)
        for index, shape in enumerate(network.shapes):
            weight, bias = (
                network.tensors()[f"{index}.{name}"][position].clone()
                for name in ("weight", "bias")
            )
            if shape.n_positions:
                layer = nn.Conv2d(shape.fan_in // 9, shape.n_rows, 3, padding=1)
                weight = weight.view(shape.n_rows, 3, 3, -1).permute(0, 3, 1, 2).contiguous()
            else:
                layer = nn.Linear(shape.fan_in, shape.n_rows)
            layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(bias[0])
            self.layers.append(layer)

    def forward(self, x, keys):
        for index, layer in enumerate(self.layers):
            if index and self.setting.model.activation == "maxout":
                x = torch.maximum(*x.chunk(2, dim=-1))
            elif index:
                x = getattr(nn.functional, self.setting.model.activation)(x)
            ones = x.new_ones(self.n_members, *x.shape)
            x = (
                x
                * self.noises[index].sample(ones, keys[index].expand(len(ones)).contiguous())[
                    self.position
                ]
            )
            if isinstance(layer, nn.Conv2d):
                x = nn.functional.max_pool2d(
                    layer(x.movedim(3, 1) if index else x), 2, ceil_mode=True
                ).movedim(1, 3)
            else:
                x = layer(x.flatten(1))
        return x


def train_reference(module, position, dataset):
    member = module.members[position]
    train, reg = member.setting.train, member.setting.reg
    model = Reference(module.network, member.setting, position)
    weights, biases = (
        [layer.weight for layer in model.layers],
        [layer.bias for layer in model.layers],
    )
    groups = [
        {"params": weights, "weight_decay": reg.weight_decay},
        {"params": biases, "weight_decay": 0},
    ]
    if train.optimizer == "sgd":
        optimiser = torch.optim.SGD(groups, train.lr, train.momentum)
    else:
        optimiser = torch.optim.AdamW(groups, train.lr, (train.momentum, 0.999))
    decay = torch.optim.lr_scheduler.LinearLR(
        optimiser, 1, 0, total_iters=train.epochs * module.steps_per_epoch
    )
    x, y = torch.tensor(dataset.x[0]).double(), torch.tensor(dataset.y)
    for epoch in range(train.epochs):
        keys = draw_training_keys(module.network, member, epoch, module.steps_per_epoch)
        for batch, step_keys in zip(
            module.rows.shuffle(member, epoch), torch.tensor(keys), strict=True
        ):
            output = model(x[batch], step_keys)
            if dataset.task == "regression":
                loss = nn.functional.mse_loss(output[:, 0], y[batch])
            else:
                losses = nn.functional.cross_entropy(
                    output, y[batch], reduction="none", label_smoothing=train.label_smoothing
                )
                loss = (
                    losses
                    * (
                        1
                        if dataset.class_weights is None
                        else torch.tensor(dataset.class_weights[y[batch]])
                    )
                ).mean()
            optimiser.zero_grad()
            (
                loss + sum(reg.l2 / 2 * w.square().sum() + reg.l1 * w.abs().sum() for w in weights)
            ).backward()
            optimiser.step()
            decay.step()
            for w in weights if reg.max_norm else []:
                w.data.mul_(
                    (reg.max_norm / w.data.flatten(1).norm(dim=1))
                    .clamp(max=1)
                    .view(-1, *[1] * (w.ndim - 1))
                )
    return model


@pytest.mark.parametrize(
    ("values", "data"),
    [
        ({}, {}),
        (REGULARISED, {}),
        (
            REGULARISED
            | {"train.optimizer": "adamw", "reg.weight_decay": 0.5, "train.label_smoothing": 0.1},
            {},
        ),
        (
            REGULARISED
            | {"reg.l1": 0.01, "reg.l1_form": "plain", "reg.dropout.scaling": "original"},
            {},
        ),
        (REGULARISED | {"model.activation": "maxout", "reg.dropout.hidden": [0.1, 0.4]}, {}),
        (
            REGULARISED | {"model.activation": "sigmoid", "reg.dropout.noise": "gaussian"},
            {"task": "regression"},
        ),
        (
            REGULARISED | {"model.activation": "gelu", "reg.dropout.mask": "batch"},
            {"weights": [0.5, 1, 2]},
        ),
        ({"model.activation": "tanh"}, {}),
        ({"model.activation": "silu"}, {}),
        (REGULARISED | CONV, {"input_shape": (2, 5, 6)}),
        (REGULARISED | CONV | {"model.activation": "maxout"}, {"input_shape": (1, 4, 4)}),
    ],
)
def test_a_member_trains_as_plain_pytorch_does(values, data):
    dataset = random_dataset(**{key: value for key, value in data.items() if key != "weights"})
    dataset = dataclasses.replace(
        dataset, class_weights=np.float32(data["weights"]) if "weights" in data else None
    )
    values = values | {"train.warmup": 0, "train.lr_multiplier": 5}
    module = start_cohort(
        [fresh(values | {"train.momentum": 0.5}, seed=1), fresh(values)], dataset, torch.float64
    )
    reference = train_reference(module, 1, dataset)
    for epoch in range(3):
        module.train_epoch(epoch)
    trained = Reference(module.network, module.members[1].setting, 1)
    torch.testing.assert_close(trained.state_dict(), reference.state_dict(), rtol=0, atol=1e-10)
    if "reg.max_norm" in values:
        assert module.optimiser.bound[1]
        assert (
            max(layer.weight.flatten(1).norm(dim=1).max() for layer in trained.layers)
            <= 0.55 + 1e-12
        )
