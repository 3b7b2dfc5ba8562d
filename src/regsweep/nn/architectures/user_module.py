"""A user's own `torch.nn.Module` as a cohort of one. It is regularised from outside."""

import math
from contextlib import closing

import torch
from torch import nn

from ...config.member import Member
from ...core.environment import expand
from ...core.errors import InputError
from ...core.seeds import derive_seed
from ...core.usercode import construct, import_class
from ...regularisers.dropout import MASK_STREAM
from ..network import Blueprint, Network
from ..parameter import Update
from ..user.checks import DropoutWatch, probe_input, refuse_probabilities
from ..user.dropout import DrivenDropout
from ..user.names import NO_LAYER_FOR_MAX_NORM
from ..user.parameters import describe_parameters, find_parameters
from ..user.targets import build_targets


class UserNetwork(Network):
    runs_user_code = True
    key_streams = (MASK_STREAM,)  # it seeds PyTorch's generator for each pass

    def __init__(self, blueprint: Blueprint) -> None:
        member = blueprint.cohort.only_member()
        like = blueprint.like
        self._n_outputs = blueprint.n_outputs
        self._max_norm = member.setting.reg.max_norm
        self.module = _construct_module(member, blueprint.input_shape, blueprint.n_outputs)
        self.module.to(like)
        self.module.eval()
        zeros = like.new_zeros(2, *blueprint.input_shape)
        with torch.no_grad():  # this pass also gives lazy layers their shapes
            self._dtype, at_input = probe_input(self.module, zeros, blueprint.n_outputs)
        self.dropout = DrivenDropout(self.module, member.setting.reg.dropout, like, at_input)
        self._trained = find_parameters(self.module)
        self.parameters = list(self._trained)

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
        # `autograd.grad` would refuse a module with reentrant gradient checkpointing.
        self._output.backward(gradient.to(self._output.dtype))
        for parameter, tensor in self._trained.items():
            if tensor.grad is not None:
                found = tensor.grad.to_dense().reshape(parameter.value.shape).contiguous()
                tensor.grad = None
                update(parameter, found)

    def evaluate(self, x: torch.Tensor, keys: torch.Tensor | None = None) -> torch.Tensor:
        if self.module.training:
            self.module.eval()
        with torch.no_grad():
            return self._run(x, keys, share_mask=True)

    def _run(self, x: torch.Tensor, keys: torch.Tensor | None, share_mask: bool) -> torch.Tensor:
        if keys is not None:
            seed = int(keys[0])
            torch.default_generator.manual_seed(seed)
            if not x.is_cpu:
                torch.cuda.default_generators[x.device.index].manual_seed(seed)
        self.dropout.start_pass(drops=keys is not None, share_mask=share_mask)
        output = self.module(self.dropout.drop_input(x[0].to(self._dtype)))
        return output.reshape(1, x.shape[1], self._n_outputs)

    def check(self, x: torch.Tensor, is_baseline: bool) -> None:
        rows = x[0].to(self._dtype)
        self.module.eval()
        with closing(DropoutWatch(self.module)) as watch, torch.enable_grad():
            output = self.module(rows)
        watch.refuse_dropout_in_evaluation()
        refuse_probabilities(self.module, output)
        self.module.train()
        with closing(DropoutWatch(self.module)) as watch:
            self.module(rows)
        watch.refuse_dropout_off_in_training()
        if is_baseline:
            watch.refuse_dropout_in_baseline()
        if self._max_norm and not any(parameter.has_units for parameter in self.parameters):
            raise InputError(NO_LAYER_FOR_MAX_NORM)

    def describe(self) -> list[str]:
        return self.dropout.describe() + describe_parameters(self.parameters)


def _construct_module(member: Member, input_shape: tuple[int, ...], n_outputs: int) -> nn.Module:
    model = member.setting.model
    assert model.source
    sizes = {"n_inputs": math.prod(input_shape), "n_outputs": n_outputs, "input_shape": input_shape}
    import_class(model.source)  # before the seeding, since a file may set a seed of its own
    torch.default_generator.manual_seed(derive_seed("weights", member.seed, member.fold))
    module = construct("model", model.source, build_targets(expand(model.args)), sizes)
    if not isinstance(module, nn.Module):
        raise InputError(
            f"model={model.source} makes a {type(module).__name__}, not a torch.nn.Module"
        )
    if hasattr(module, "training_step"):
        raise InputError(
            f"model={model.source} is a LightningModule, which brings its own data: add "
            "data=FILE.py:DATAMODULE, or data=own if it has its own dataloaders"
        )
    return module
