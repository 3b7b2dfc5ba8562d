"""One training step of a cohort."""

from dataclasses import dataclass
from functools import partial

import torch

from ...nn.loss import Loss
from ...nn.network import Network
from ...regularisers.update import Value
from .device_dataset import DeviceDataset
from .hooks import CohortHooks
from .optimiser import CohortOptimiser


@dataclass(frozen=True)
class TrainingStep:
    """All that changes between steps is an argument, so that a GPU can replay the step."""

    rows: DeviceDataset
    network: Network
    loss: Loss
    optimiser: CohortOptimiser
    hooks: CohortHooks

    def __call__(
        self,
        indices: torch.Tensor,
        y: torch.Tensor,
        keys: torch.Tensor,
        rates: Value,
        *draws: torch.Tensor,
    ) -> None:
        batch = self.loss.make_batch(self.rows.gather(indices), y)
        batch = self.hooks.change_batch(batch, draws)
        output = self.network.forward(batch.x, keys)
        gradient = self.loss.gradient(output, batch)
        self.network.backward(gradient, partial(self.optimiser.update_, rates))
        self.hooks.update_averages_()
