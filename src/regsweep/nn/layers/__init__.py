"""Layers on stacked members.

Features come last: (members, batch, features), or (members, batch, height, width, channels).
"""

from .activations import Maxout, Relu, Smooth
from .base import Layer, Mode, Sequential
from .convolution import ConvPool
from .dense import Dense
from .dropout import Dropout

__all__ = [
    "ConvPool",
    "Dense",
    "Dropout",
    "Layer",
    "Maxout",
    "Mode",
    "Relu",
    "Sequential",
    "Smooth",
]
