"""A user's own `torch.nn.Module` as a cohort of one. It gets the built-in networks' regularisers, from outside."""

import math
from collections.abc import Sequence
from contextlib import closing

import torch
from torch import nn

from ...config.member import Member
from ...core.errors import InputError
from ...core.seeds import derive_seed
from ...core.usercode import construct, import_class
from ..network import Network, Update
from ..user.checks import DropoutWatch, probe_input
from ..user.dropout import DrivenDropout
from ..user.parameters import describe_parameters, find_parameters


class UserNetwork(Network):
    def __init__(
        self, member: Member, input_shape: Sequence[int], n_outputs: int, like: torch.Tensor
    ) -> None:
        self._n_outputs, self._model = n_outputs, member.setting.model
        sizes = {
            "n_inputs": math.prod(input_shape),
            "n_outputs": n_outputs,
            "input_shape": tuple(input_shape),
        }
        assert self._model.source
        import_class(
            self._model.source
        )  # before the seeding, since a file may set a seed of its own
        torch.default_generator.manual_seed(
            derive_seed("weights", member.seed, member.fold)
        )  # in prediction too
        self.module = construct("model", self._model.source, self._model.args, sizes)
        if not isinstance(self.module, nn.Module):
            raise InputError(
                f"model={self._model.source} makes a {type(self.module).__name__}, not a torch.nn.Module"
            )
        self.module.to(like)
        if hasattr(self.module, "training_step"):
            raise InputError(
                f"model={self._model.source} is a LightningModule, which brings its own data: add "
                "data=FILE.py:DATAMODULE, or data=own if it has its own dataloaders"
            )
        self.module.eval()
        with torch.no_grad():  # this pass also gives lazy layers their shapes
            self._dtype, at_input = probe_input(
                self.module, like.new_zeros(2, *input_shape), n_outputs
            )
        self.dropout = DrivenDropout(self.module, member.setting.reg.dropout, like, at_input)
        self._trained = find_parameters(self.module)
        self.parameters = list(self._trained)
        self.n_keys = 2  # one for the dropout that regsweep drives, and one for PyTorch's generator

    def initialise_(self, position: int, member: Member) -> None:
        """The module's own constructor has drawn the weights, under the member's seed."""

    def tensors(self) -> dict[str, torch.Tensor]:
        return {
            name: tensor.detach().unsqueeze(0) for name, tensor in self.module.state_dict().items()
        }

    def forward(self, x: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
        if not self.module.training:
            self.module.train()
        with torch.enable_grad():
            self._output = self._run(x, keys, share_mask=False)
        return self._output.detach()

    def backward(self, gradient: torch.Tensor, update: Update) -> None:
        gradients = torch.autograd.grad(
            self._output, list(self._trained.values()), gradient, allow_unused=True
        )
        for parameter, own in zip(self.parameters, gradients, strict=True):
            if own is not None:
                update(parameter, own.to_dense().reshape(parameter.value.shape).contiguous())

    def evaluate(self, x: torch.Tensor, keys: torch.Tensor | None = None) -> torch.Tensor:
        if self.module.training:
            self.module.eval()
        with torch.no_grad():
            return self._run(x, keys, share_mask=True)

    def _run(self, x: torch.Tensor, keys: torch.Tensor | None, share_mask: bool) -> torch.Tensor:
        if keys is not None:
            # Whatever else the module draws comes from PyTorch's generator; this makes that repeatable too.
            generator = (
                torch.default_generator
                if x.is_cpu
                else torch.cuda.default_generators[x.device.index]
            )
            generator.manual_seed(int(keys[1]))
        self.dropout.start_pass(None if keys is None else keys[0], share_mask)
        output = self.module(self.dropout.drop_input(x[0].to(self._dtype)))
        return output.reshape(1, x.shape[1], self._n_outputs)

    def check(self, x: torch.Tensor, is_baseline: bool) -> None:
        for is_training in (False, True):
            self.module.train(is_training)
            with closing(DropoutWatch(self.module, is_baseline)) as watch:
                self.module(x[0].to(self._dtype))
                watch.conclude(is_training)

    def describe(self) -> list[str]:
        return self.dropout.describe() + describe_parameters(self.parameters)
