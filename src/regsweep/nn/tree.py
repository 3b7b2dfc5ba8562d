"""A network that is a tree of layers."""

import torch

from ..config.member import Member
from ..core.seeds import open_stream
from .layers import Layer, Mode
from .layers.base import Backward
from .network import Network
from .parameter import Update


class LayerTree(Network):
    """An architecture derives from this, builds its layers, and describes them."""

    def __init__(self, root: Layer) -> None:
        self.root = root
        self.parameters = root.all_parameters
        self._random_layers = [layer for layer in root.walk() if layer.stream]
        self.key_streams = [layer.stream for layer in root.walk() if layer.stream]
        self._tensors = {parameter.name: parameter.value for parameter in self.parameters}
        for layer in root.walk():
            self._tensors |= layer.buffers
        self._pending: list[Backward] = []

    def initialise_(self, position: int, member: Member) -> None:
        stream = open_stream("weights", member.seed, member.fold)
        for layer in self.root.walk():
            layer.initialise_(position, stream)

    def forward(self, x: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
        mode = self._mode(keys, is_training=True)
        output, backward = self.root.record(x, mode, needs_gradient=False)
        self._pending = [backward]
        return output

    def backward(self, gradient: torch.Tensor, update: Update) -> None:
        self._pending.pop()(gradient, update)

    @torch.no_grad()
    def evaluate(self, x: torch.Tensor, keys: torch.Tensor | None = None) -> torch.Tensor:
        return self.root.forward(x, self._mode(keys, is_training=False))

    def tensors(self) -> dict[str, torch.Tensor]:
        return self._tensors

    def _mode(self, keys: torch.Tensor | None, *, is_training: bool) -> Mode:
        if keys is None:
            return Mode(is_training, keys={})
        return Mode(is_training, dict(zip(self._random_layers, keys.unbind(), strict=True)))
