"""Replays a training step as a CUDA graph, since launching its many small kernels costs more than running them."""

from collections.abc import Callable

import torch

_WARM_UP_STEPS = (
    3  # libraries allocate their workspaces on first use, which a capture does not allow
)


class GraphedStep:
    """Wraps a step whose inputs are tensors of fixed shapes, and which never waits for the device."""

    def __init__(self, step: Callable[..., None]) -> None:
        self._step, self._stream = step, torch.cuda.Stream()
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
            self._inputs, self._graph = (
                [tensor.clone() for tensor in inputs],
                torch.cuda.CUDAGraph(),
            )
            with torch.cuda.graph(
                self._graph, stream=self._stream
            ):  # records the step without taking it
                self._step(*self._inputs)
        for captured, tensor in zip(self._inputs, inputs, strict=True):
            captured.copy_(tensor)
        self._graph.replay()
