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


def refuse_probabilities(module: nn.Module, output: torch.Tensor) -> None:
    """The loss applies softmax itself, and learns little where that is done twice."""
    if output.ndim != 2 or output.shape[1] < 2:
        return
    sums = output.detach().sum(dim=1)
    is_softmax = bool((output >= 0).all()) and torch.allclose(sums, torch.ones_like(sums))
    if is_softmax or type(output.grad_fn).__name__.startswith("Sigmoid"):
        raise InputError(
            f"{type(module).__name__} returns probabilities, but the loss takes logits; leave out "
            f"its last {'softmax' if is_softmax else 'sigmoid'}"
        )


class DropoutWatch(TorchFunctionMode):
    """Watches one pass, from its making until `close`, for the dropout that it uses."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self._module = module
        self._name = type(module).__name__
        self._layer_calls: list[tuple[str, bool]] = []
        self._function_calls: list[dict[str, Any]] = []
        watching = ExitStack()
        for name, layer in find_dropout_layers(module).items():
            watching.enter_context(layer.register_forward_pre_hook(partial(self._record, name)))
        watching.enter_context(self)
        self.close = watching.close

    def _record(self, name: str, layer: nn.Module, inputs: Any) -> None:
        self._layer_calls.append((name, layer.training))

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

    def active_layers(self) -> set[str]:
        """Returns the dropout layers that were called in training mode."""
        return {name for name, is_training in self._layer_calls if is_training}

    def function_rates(self) -> set[float]:
        """Returns each p with which units were dropped by PyTorch's own functions."""
        return {call["p"] for call in self._function_calls if call["p"] and call["training"]}

    def refuse_dropout_in_evaluation(self) -> None:
        layers = self.active_layers()
        if layers:
            raise self._wrong_mode(min(layers), "on in evaluation")
        if self.function_rates():
            raise self._wrong_call("training=True, so it is on in evaluation")

    def refuse_dropout_off_in_training(self) -> None:
        """A frozen part may be kept in evaluation mode."""
        idle = [name for name, is_training in self._layer_calls if not is_training]
        unfrozen = [name for name in idle if not self._is_frozen(name)]
        if unfrozen:
            raise self._wrong_mode(unfrozen[0], "off in training")
        if not idle and any(call["p"] and not call["training"] for call in self._function_calls):
            raise self._wrong_call("training=False, so it is off in training")

    def refuse_dropout_in_baseline(self) -> None:
        rates = self.function_rates()
        if rates:
            raise InputError(
                f"{self._name} calls dropout as a function, with p={max(rates)}, which would stay "
                "on in the baseline; use nn.Dropout, or search p as an argument: "
                "space.model.args.p={low:0.1,high:0.5,baseline:0}"
            )

    def _is_frozen(self, name: str) -> bool:
        """Goes by the nearest module, from the layer outwards, that has parameters."""
        while name and not list(self._module.get_submodule(name).parameters()):
            name = name.rpartition(".")[0]
        parameters = self._module.get_submodule(name).parameters()
        return not any(tensor.requires_grad for tensor in parameters)

    def _wrong_mode(self, layer: str, fault: str) -> InputError:
        return InputError(
            f"{self._name}.{layer}: this dropout is {fault}; let train() and eval() set its mode"
        )

    def _wrong_call(self, fault: str) -> InputError:
        return InputError(f"{self._name} calls dropout with {fault}; use nn.Dropout")
