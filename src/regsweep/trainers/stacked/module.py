"""The LightningModule that trains a cohort."""

import hashlib
import time
from collections.abc import Sequence
from functools import partial

import numpy as np
import pytorch_lightning as pl
import safetensors.torch
import torch

from ...core.seeds import open_stream
from ...nn.network import draw_keys
from ...nn.trained import build_network
from ...regularisers.update import Value, name_bound_limits
from ...scoring.objective import Objective
from ..generators import seed_generators
from ..jobs import Snapshot
from ..stopping import keeps_last_epoch, record_epoch
from .device_dataset import DeviceDataset, Loss
from .graphs import GraphedStep
from .optimiser import Optimiser
from .scoring import Scorer

_PLANNED_STEPS = 1024


class CohortModule(pl.LightningModule):
    """Trains members that stand at one epoch and share their shapes.

    One Lightning batch is a whole epoch, since Lightning's own cost per batch exceeds that of a small network's step.
    Fitting stops when any member ends or the deadline passes; the caller goes on with a cohort of the rest.
    """

    def __init__(
        self,
        snapshots: Sequence[Snapshot],
        rows: DeviceDataset,
        objective: Objective,
        deadline: float,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.rows, self.objective, self.deadline = rows, objective, deadline
        self.members = [snapshot.member for snapshot in snapshots]
        self.progress = [snapshot.progress for snapshot in snapshots]
        train = self.members[0].setting.train
        self.steps_per_epoch, _ = rows.epoch_shape(self.members[0])
        self._seed_own_code("weights")
        self.network = build_network(
            self.members, rows.dataset.input_shape, rows.dataset.n_outputs, rows.x
        )
        settings = [member.setting for member in self.members]
        self.optimiser = Optimiser(
            self.network.parameters, settings, self.steps_per_epoch * train.epochs
        )
        self.loss = Loss(rows, objective.name, train.label_smoothing)
        self.scorer = Scorer(rows, self.network, self.members, objective.name)
        self.kept = {
            name: torch.empty_like(tensor) for name, tensor in self.network.tensors().items()
        }
        can_graph = (
            rows.x.is_cuda and self.members[0].setting.model.name != "own"
        )  # their Python may branch
        self._graphed_step = GraphedStep(self._take_step) if can_graph else None
        for position, snapshot in enumerate(snapshots):
            self._restore_(position, snapshot)

    def configure_optimizers(self) -> None:
        return None

    def training_step(self, epoch: int) -> None:
        with (
            torch.no_grad(),
            np.errstate(all="ignore"),
        ):  # a diverging member overflows, and the scorer says so
            self.train_epoch(epoch)
            self.validate_epoch()
        if time.monotonic() > self.deadline or any(
            progress.status != "running" for progress in self.progress
        ):
            self.trainer.should_stop = True

    def train_epoch(self, epoch: int, n_steps: int | None = None) -> None:
        """Takes an epoch's steps, or only its first `n_steps`."""
        n_steps = min(n_steps or self.steps_per_epoch, self.steps_per_epoch)
        self._seed_own_code("own epoch", epoch)
        batches = self.rows.locate(
            self.members, [self.rows.shuffle(member, epoch) for member in self.members]
        )
        streams = [open_stream("masks", member.seed, member.fold, epoch) for member in self.members]
        keys = np.stack(
            [draw_keys(self.network, stream, self.steps_per_epoch) for stream in streams], axis=2
        )
        for start in range(0, n_steps, _PLANNED_STEPS):
            part = slice(start, min(start + _PLANNED_STEPS, n_steps))
            rates = self.optimiser.plan(
                np.arange(part.start, part.stop) + epoch * self.steps_per_epoch
            )
            own_keys = torch.from_numpy(keys[part]).to(batches)
            for inputs in zip(
                batches[part], self.rows.y[batches[part]], own_keys, rates, strict=True
            ):
                (self._graphed_step or self._take_step)(*inputs)

    def _seed_own_code(self, purpose: str, *keys: int) -> None:
        if (member := self.members[0]).setting.model.name == "own":
            seed_generators(purpose, member.seed, member.fold, *keys)

    def _take_step(
        self, batch: torch.Tensor, y: torch.Tensor, keys: torch.Tensor, rates: Value
    ) -> None:
        output = self.network.forward(self.rows.gather(batch), keys)
        self.network.backward(self.loss.gradient(output, y), partial(self.optimiser.update_, rates))

    def validate_epoch(self) -> None:
        for position, (member, scores) in enumerate(
            zip(self.members, self.scorer.score(), strict=True)
        ):
            self.progress[position] = record_epoch(
                self.progress[position], scores, member, self.objective
            )
            if scores and keeps_last_epoch(self.progress[position], member, self.objective):
                for name, tensor in self.network.tensors().items():
                    self.kept[name][position] = tensor[position]

    def snapshots(self) -> list[Snapshot]:
        return [self._save(position) for position in range(len(self.members))]

    def _training_state(self, position: int) -> dict[str, torch.Tensor]:
        return {
            **{f"now/{name}": tensor[position] for name, tensor in self.network.tensors().items()},
            **{f"kept/{name}": tensor[position] for name, tensor in self.kept.items()},
            **{
                f"slots/{name}": tensor[:, position]
                for name, tensor in self.optimiser.slots.items()
            },
        }

    def _restore_(self, position: int, snapshot: Snapshot) -> None:
        self.optimiser.bound[position] = bool(snapshot.progress.bound)
        if snapshot.state is None:
            self.network.initialise_(position, snapshot.member)
            return
        saved = safetensors.torch.load(snapshot.state)
        for name, tensor in self._training_state(position).items():
            tensor.copy_(saved[name])

    def _save(self, position: int) -> Snapshot:
        progress, state, digest = self.progress[position], None, None
        if progress.status == "running":
            state = serialise(self._training_state(position))
        elif progress.status == "finished":
            state = serialise({name: tensor[position] for name, tensor in self.kept.items()})
            digest = hashlib.sha256(state).hexdigest()
        update = {"bound": name_bound_limits(self.optimiser.bound[position]), "weights": digest}
        return Snapshot(self.members[position], progress.model_copy(update=update), state)


def serialise(tensors: dict[str, torch.Tensor]) -> bytes:
    # Copies, since safetensors refuses tensors that share memory, as tied weights do.
    layout = torch.contiguous_format
    return safetensors.torch.save(
        {name: own.to("cpu", copy=True, memory_format=layout) for name, own in tensors.items()}
    )
