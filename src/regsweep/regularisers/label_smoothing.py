"""Label smoothing: each target t becomes (1 − ε)·t + ε/classes."""

import torch

from .hooks import Batch, BatchChange, HookSetup


class LabelSmoothing(BatchChange):
    def __init__(self, setup: HookSetup) -> None:
        super().__init__(setup)
        shares = torch.tensor(setup.strengths, dtype=torch.float64).view(-1, 1, 1)
        self._kept = (1 - shares).to(setup.like)
        self._spread = (shares / setup.n_outputs).to(setup.like)

    def apply(self, batch: Batch, draws: torch.Tensor) -> Batch:
        if self.setup.task != "classification":
            return batch
        return batch._replace(targets=(batch.targets * self._kept).add_(self._spread))
