"""Watches a user's module run, to learn how it takes its input and to catch miswired dropout."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from ...core.errors import InputError
from .dropout import find_dropout_layers

# The name and the first argument of each call to some layers.
Calls = list[tuple[str, torch.Tensor | None]]


@contextmanager
def record_inputs(layers: Mapping[str, nn.Module]) -> Iterator[Calls]:
    """Yields a list that collects the calls to these layers."""
    calls: Calls = []

    def record(name: str, layer: nn.Module, inputs: tuple[Any, ...]) -> None:
        calls.append((name, inputs[0] if inputs else None))

    with ExitStack() as hooks:
        for name, layer in layers.items():
            hooks.enter_context(layer.register_forward_pre_hook(partial(record, name)))
        yield calls


def probe_input(
    module: nn.Module, zeros: torch.Tensor, n_outputs: int
) -> tuple[torch.dtype, list[str]]:
    """Returns the type of input that the module takes, and the layers that stand for its input."""
    embeddings = _layers_of_type(module, nn.Embedding | nn.EmbeddingBag)
    dropouts = _layers_of_type(module, nn.Dropout)
    inputs = [zeros, zeros.long()] if embeddings else [zeros]
    failure = None
    for x in inputs:
        try:
            with record_inputs(dropouts) as dropped, record_inputs(embeddings) as on_zeros:
                output = module(x)
            with record_inputs(embeddings) as on_ones:
                module(x + 1)
        except (RuntimeError, ValueError, IndexError, TypeError) as error:
            failure = failure or " ".join(str(error).split())
            continue
        _check_output(module, output, len(zeros), n_outputs)
        at_input = _find_receivers(dropped, x) + _find_lookups(on_zeros, on_ones)
        return x.dtype, list(dict.fromkeys(at_input))
    raise InputError(
        f"{type(module).__name__} fails on a batch of shape {tuple(zeros.shape)}: {failure}; "
        "a constructor argument named n_inputs, input_shape or n_outputs receives the data's sizes"
    )


def _layers_of_type(module: nn.Module, kind: Any) -> dict[str, nn.Module]:
    return {name: layer for name, layer in module.named_modules() if isinstance(layer, kind)}


def _find_receivers(calls: Calls, x: torch.Tensor) -> list[str]:
    """Returns the layers that were given the input, and nothing else."""
    others = {name for name, seen in calls if seen is None or seen.data_ptr() != x.data_ptr()}
    return [name for name, _ in calls if name not in others]


def _find_lookups(on_zeros: Calls, on_ones: Calls) -> list[str]:
    """Returns the embeddings whose indices follow the input, unlike those of positions."""
    names = []
    for (name, first), (_, second) in zip(on_zeros, on_ones, strict=False):
        if first is not None and second is not None and not torch.equal(first, second):
            names.append(name)
    return names


def _check_output(module: nn.Module, output: Any, n_rows: int, n_outputs: int) -> None:
    shape = tuple(output.shape) if isinstance(output, torch.Tensor) else type(output).__name__
    if shape == (n_rows, n_outputs) or (n_outputs == 1 and shape == (n_rows,)):
        return
    wanted = "one number" if n_outputs == 1 else f"a logit for each of the {n_outputs} classes"
    raise InputError(
        f"{type(module).__name__} returns {shape} for {n_rows} rows; it should return {wanted} "
        "per row (a constructor argument named n_outputs receives that size)"
    )


class DropoutWatch(TorchFunctionMode):
    """Watches one pass, from its making until `conclude`, for dropout that is wired wrongly.

    Args:
        is_baseline: The module is set up as the baseline, so any dropout at all is wrong.
    """

    def __init__(self, module: nn.Module, is_baseline: bool) -> None:
        super().__init__()
        self._name = type(module).__name__
        self._layers = find_dropout_layers(module)
        self._is_baseline = is_baseline
        self._function_calls: list[dict[str, Any]] = []
        watching = ExitStack()
        self._layer_calls = watching.enter_context(record_inputs(self._layers))
        watching.enter_context(self)
        self.close = watching.close

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if inspect.isfunction(function) and "dropout" in function.__name__:
            bound = inspect.signature(function).bind(*args, **kwargs or {})
            bound.apply_defaults()
            self._function_calls.append(bound.arguments)
        elif function is nn.functional.scaled_dot_product_attention:
            p = args[4] if len(args) > 4 else (kwargs or {}).get("dropout_p", 0)
            self._function_calls.append({"p": p, "training": True})
        return function(*args, **kwargs or {})

    def conclude(self, is_training: bool) -> None:
        """Refuses dropout that was off in training, on in evaluation, or out of reach."""
        self.close()
        name = self._name
        wrong = "off in training" if is_training else "on in evaluation"
        for layer, _ in self._layer_calls:
            if self._layers[layer].training != is_training:
                raise InputError(
                    f"{name}.{layer}: this dropout is {wrong}; let train() and eval() set its mode"
                )
        calls = [call for call in self._function_calls if call["p"]]
        if any(call["training"] != is_training for call in calls):
            raise InputError(
                f"{name} calls dropout with training={not is_training}, so it is {wrong}; "
                "use nn.Dropout"
            )
        if self._is_baseline and calls:
            raise InputError(
                f"{name} calls dropout as a function, with p={calls[0]['p']}, which would stay on "
                "in the baseline; use nn.Dropout, or search p as an argument: "
                "space.model.args.p={low:0.1,high:0.5,baseline:0}"
            )
