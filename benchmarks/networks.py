"""A workload's network from PyTorch's public layers."""

import math

import torch
from torch import nn


class Maxout(nn.Module):
    def forward(self, x):
        return torch.maximum(*x.chunk(2, dim=1))


class GaussianDropout(nn.Module):
    def __init__(self, p):
        super().__init__()
        self.deviation = math.sqrt(p / (1 - p))

    def forward(self, x):
        return x * torch.empty_like(x).normal_(1, self.deviation) if self.training else x


def make_network(
    input_shape, n_outputs, hidden, channels=(), activation="relu", noise="bernoulli", p=(0.2, 0.5)
):
    dropout = nn.Dropout if noise == "bernoulli" else GaussianDropout
    make_activation = {
        "relu": lambda: nn.ReLU(inplace=True),
        "sigmoid": nn.Sigmoid,
        "maxout": Maxout,
    }[activation]
    n_pieces = 2 if activation == "maxout" else 1
    width, *sides = input_shape
    layers = [dropout(p[0])]
    for count in channels:
        layers += [
            nn.Conv2d(width, count * n_pieces, 3, padding=1),
            nn.MaxPool2d(2, ceil_mode=True),
        ]
        layers += [make_activation(), dropout(p[1])]
        width = count
        sides = [math.ceil(side / 2) for side in sides]
    if channels:
        layers.append(nn.Flatten())
    width *= math.prod(sides)
    for count in hidden:
        layers += [nn.Linear(width, count * n_pieces), make_activation(), dropout(p[1])]
        width = count
    network = nn.Sequential(*layers, nn.Linear(width, n_outputs))
    return network.to(memory_format=torch.channels_last) if channels else network
