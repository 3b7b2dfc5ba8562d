"""Replays a step as a CUDA graph: launching its small kernels costs more than running them."""

from collections.abc import Callable

import torch

# Libraries allocate their workspaces on first use, which a capture does not allow.
_WARM_UP_STEPS = 3


class GraphedStep:
    """Wraps a step whose inputs have fixed shapes, and which never waits for the device."""

    def __init__(self, step: Callable[..., None]) -> None:
        self._step = step
        self._stream = torch.cuda.Stream()
        self._n_taken = 0
        self._graph: torch.cuda.CUDAGraph | None = None
        self._inputs: list[torch.Tensor] = []

    def __call__(self, *inputs: torch.Tensor) -> None:
        self._n_taken += 1
        if self._n_taken <= _WARM_UP_STEPS:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._step(*inputs)
            torch.cuda.current_stream().wait_stream(self._stream)
            return
        if self._graph is None:
            self._inputs = [tensor.clone() for tensor in inputs]
            self._graph = torch.cuda.CUDAGraph()
            # This records the step without taking it.
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._step(*self._inputs)
        for captured, tensor in zip(self._inputs, inputs, strict=True):
            captured.copy_(tensor)
        self._graph.replay()
