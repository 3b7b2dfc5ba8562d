"""A cohort in training: its epochs, their scores, and its members' snapshots."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np
import safetensors.torch
import torch

from ...config.cohort import Cohort, agreed
from ...nn.architectures import ARCHITECTURES
from ...nn.keys import draw_training_keys
from ...nn.loss import Loss
from ...nn.network import Blueprint
from ...regularisers.update import name_bound_limits
from ...scoring.objective import Objective
from ..generators import seed_generators
from ..jobs import Snapshot
from ..stopping import keeps_last_epoch, record_epoch
from ..weights import serialise
from .device_dataset import DeviceDataset
from .graphs import GraphedStep
from .hooks import CohortHooks
from .optimiser import CohortOptimiser
from .scoring import Scorer
from .step import TrainingStep

_PLANNED_STEPS = 1024


class CohortTraining:
    """Trains members that stand at one epoch and may share a cohort.

    Nothing that it holds refers back to it, so its tensors are freed as soon as it is dropped.
    """

    def __init__(
        self, snapshots: Sequence[Snapshot], rows: DeviceDataset, objective: Objective
    ) -> None:
        dataset = rows.dataset
        self.rows = rows
        self.members = [snapshot.member for snapshot in snapshots]
        self.progress = [snapshot.progress for snapshot in snapshots]
        self.steps_per_epoch, _ = agreed([rows.epoch_shape(member) for member in self.members])
        self._objective = objective
        self._cohort = cohort = Cohort(self.members)
        n_steps = self.steps_per_epoch * cohort.shared(lambda setting: setting.train.epochs)

        layouts = [dataset.layout(member.fold) for member in self.members]
        blueprint = Blueprint(cohort, layouts, dataset.n_outputs, like=rows.x)
        self._architecture = ARCHITECTURES[cohort.shared(lambda setting: setting.model.name)]
        self._seed_user_code("weights")
        self.network = self._architecture(blueprint)
        self._initialise_(snapshots)
        self.optimiser = CohortOptimiser(self.network.parameters, cohort, n_steps)
        self._hooks = CohortHooks(blueprint, self.network, dataset.task, n_steps)
        self.scorer = Scorer(rows, self.network, cohort, objective.name)
        self._take_step = self._make_step()
        live = self.network.tensors()
        self._kept = {name: torch.empty_like(tensor) for name, tensor in live.items()}
        for position, snapshot in enumerate(snapshots):
            self._restore_(position, snapshot)

    def _initialise_(self, snapshots: Sequence[Snapshot]) -> None:
        for position, snapshot in enumerate(snapshots):
            if snapshot.state is None or snapshot.member.setting.reg.decay_to == "start":
                self.network.initialise_(position, snapshot.member)

    def _make_step(self) -> Callable[..., None]:
        dataset = self.rows.dataset
        n_classes = dataset.n_outputs if dataset.task == "classification" else 0
        is_absolute = self._objective.name == "mae"
        loss = Loss(n_classes, dataset.class_weights, self.rows.x, is_absolute=is_absolute)
        step = TrainingStep(self.rows, self.network, loss, self.optimiser, self._hooks)
        if self.rows.x.is_cuda and not self.network.runs_user_code:
            return GraphedStep(step)
        return step

    def _seed_user_code(self, purpose: str, *keys: int) -> None:
        if self._architecture.runs_user_code:
            member = self._cohort.only_member()
            seed_generators(purpose, member.seed, member.fold, *keys)

    def train_epoch(self, epoch: int, n_steps: int | None = None) -> None:
        """Takes an epoch's steps, or only its first `n_steps`."""
        n_steps = min(n_steps or self.steps_per_epoch, self.steps_per_epoch)
        self._seed_user_code("own epoch", epoch)
        orders = [self.rows.shuffle(member, epoch) for member in self.members]
        indices = self.rows.locate(self.members, orders)
        keys = self._draw_keys(epoch)
        draws = self._hooks.draw(epoch, self.steps_per_epoch)
        for start in range(0, n_steps, _PLANNED_STEPS):
            part = slice(start, min(start + _PLANNED_STEPS, n_steps))
            steps = np.arange(part.start, part.stop) + epoch * self.steps_per_epoch
            planned = [indices[part], self.rows.y[indices[part]], keys[part]]
            planned.append(self.optimiser.plan(steps))
            planned += [hook_draws[part] for hook_draws in draws]
            for inputs in zip(*planned, strict=True):
                self._take_step(*inputs)

    def _draw_keys(self, epoch: int) -> torch.Tensor:
        """Returns (steps, keys, members)."""
        keys = []
        for member in self.members:
            keys.append(draw_training_keys(self.network, member, epoch, self.steps_per_epoch))
        return torch.from_numpy(np.stack(keys, axis=2)).to(self.rows.x.device)

    def validate_epoch(self) -> None:
        with self.network.holding(self._hooks.averaged_weights()):
            for position, scores in enumerate(self.scorer.score()):
                member = self.members[position]
                progress = record_epoch(self.progress[position], scores, member, self._objective)
                self.progress[position] = progress
                if scores and keeps_last_epoch(progress, member, self._objective):
                    for name, tensor in self.network.tensors().items():
                        self._kept[name][position] = tensor[position]

    def snapshots(self) -> list[Snapshot]:
        return [self._save(position) for position in range(len(self.members))]

    def _training_state(self, position: int) -> dict[str, torch.Tensor]:
        state = {}
        for name, tensor in self.network.tensors().items():
            state[f"now/{name}"] = tensor[position]
            state[f"kept/{name}"] = self._kept[name][position]
        for name, slots in self.optimiser.slots.items():
            state[f"slots/{name}"] = slots[:, position]
        for name, tensor in self._hooks.averaged_weights().get(position, {}).items():
            state[f"average/{name}"] = tensor
        return state

    def _restore_(self, position: int, snapshot: Snapshot) -> None:
        self.optimiser.bound[position] = bool(snapshot.progress.bound)
        if snapshot.state is None:
            for name, tensor in self._hooks.averaged_weights().get(position, {}).items():
                tensor.copy_(self.network.tensors()[name][position])
            return
        saved = safetensors.torch.load(snapshot.state)
        for name, tensor in self._training_state(position).items():
            tensor.copy_(saved[name])

    def _save(self, position: int) -> Snapshot:
        progress = self.progress[position]
        state = None
        digest = None
        if progress.status == "running":
            state = serialise(self._training_state(position))
        elif progress.status == "finished":
            state = serialise({name: tensor[position] for name, tensor in self._kept.items()})
            digest = hashlib.sha256(state).hexdigest()
        bound = name_bound_limits(self.optimiser.bound[position])
        progress = progress.model_copy(update={"bound": bound, "weights": digest})
        return Snapshot(self.members[position], progress, state)
